// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What several commands print alike. */
#include <wchar.h>
#include <wctype.h>

#include "madctl.h"

void copy_place(json_object *to, json_object *from)
{
	put_text(to, "device", get_text(from, "device"));
	put_number(to, "port", get_number(from, "port"));
}

bool same_port(json_object *a, json_object *b)
{
	return json_object_equal(get(a, "device"), get(b, "device")) &&
	       json_object_equal(get(a, "port"), get(b, "port"));
}

void print_json(json_object *object, bool pretty)
{
	int flags = pretty ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0;

	puts(json_object_to_json_string_ext(object, flags | JSON_C_TO_STRING_NOSLASHESCAPE));
}

/* Nothing in a name may break a line or steer the terminal. */
void print_text(const char *text)
{
	while (*text) {
		wchar_t c;
		int length = mbtowc(&c, text, strlen(text));

		if (length > 0 && iswprint(c)) {
			fwrite(text, 1, length, stdout);
			text += length;
		} else {
			printf("\\x%02x", (unsigned char)*text++);
		}
	}
}

void print_port(json_object *object)
{
	print_text(get_text(object, "device"));
	printf("/%" PRIu64, get_number(object, "port"));
}

void print_owner(json_object *owner)
{
	if (!get(owner, "process")) {
		printf("kernel module %s", get_text(owner, "module") ?: "unknown");
		return;
	}
	print_text(get_text(owner, "process"));
	if (get_number(owner, "pid"))
		printf(" (pid %" PRIu64 ")", get_number(owner, "pid"));
	else
		printf(" (no pid here)");
}

void print_registration(json_object *agent)
{
	json_object *methods = get(agent, "methods"), *method;
	const char *separator = " methods ";

	if (!methods) {
		printf("no class, responses only");
		return;
	}
	printf("class %s version %" PRIu64, get_text(agent, "class_name"),
	       get_number(agent, "class_version"));
	if (get(agent, "oui"))
		printf(" oui 0x%06" PRIx64, get_number(agent, "oui"));
	for_each_item(method, methods) {
		printf("%s%s", separator, json_object_get_string(method));
		separator = ",";
	}
	if (!json_object_array_length(methods))
		printf(", responses only");
}

void print_peer(json_object *peer)
{
	if (get(peer, "path"))
		printf("path %s", get_text(peer, "path"));
	else
		printf("LID %" PRIu64, get_number(peer, "lid"));
}
