// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * main() of every suite: runs the cases and prints TAP.
 *
 * A case is named FILE.TEST or FILE.TEST.ROW. Arguments are shell patterns
 * that select cases by name, or leave them out if they start with '!'.
 * -l lists the cases instead of running them.
 */
#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "os.h"

#define TIME_LIMIT_S	180
#define SLOW_MS		2000
#define REASON_SIZE	256

/* The exit statuses of kselftest */
enum verdict { PASSED = 0, FAILED = 1, SKIPPED = 4 };

__thread const char *last_step;

static struct test_case *first_test, **last_test = &first_test;
static char *skip_reason;	/* shared with the case's process */
static char **patterns;
static unsigned int nr_cases, nr_failed;

void test_register(struct test_case *test)
{
	*last_test = test;
	last_test = &test->next;
}

void note(const char *fmt, ...)
{
	char text[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	printf("# %s\n", text);
}

void skip(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(skip_reason, REASON_SIZE, fmt, args);
	va_end(args);
	exit(SKIPPED);
}

void fail_at(const char *where, const char *fmt, ...)
{
	char text[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	note("%s: %s", basename(where), text);
	if (last_step)
		note("last step begun: %s", basename(last_step));
	exit(FAILED);
}

static void out_of_time(int sig)
{
	FAIL("out of time");
}

void test_time_limit(unsigned int seconds)
{
	signal(SIGALRM, out_of_time);
	alarm(seconds);
}

bool on_stock(void)
{
	const char *stack = getenv("MADRIGAL_STACK");

	if (!stack)
		FAIL("MADRIGAL_STACK is not set: run this under tools/lab/run");
	return !strcmp(stack, "stock");
}

static bool partly_stock(void)
{
	return on_stock() || getenv("MADTEST_STOCK_UMAD");
}

void stock_fault(const char *what)
{
	if (partly_stock() && !getenv("MADTEST_STOCK_FAULTS"))
		skip("stock %s", what);
}

void needs_madrigal(const char *what)
{
	if (partly_stock())
		skip("stock has no %s", what);
}

static bool selected(const char *name)
{
	bool all = true, chosen = false;

	for (char **pattern = patterns; *pattern; pattern++) {
		if (**pattern != '!') {
			all = false;
			chosen |= !fnmatch(*pattern, name, 0);
		} else if (!fnmatch(*pattern + 1, name, 0)) {
			return false;
		}
	}
	return all || chosen;
}

typedef void visit_fn(const struct test_case *test, const void *row, const char *name);

static void visit_cases(visit_fn *visit)
{
	nr_cases = 0;
	for (const struct test_case *test = first_test; test; test = test->next) {
		const char *file = basename(test->file);

		for (size_t i = 0; i < test->nr_rows; i++) {
			const char *const *row = test->rows + i * test->row_size;
			char name[256];

			snprintf(name, sizeof(name), "%.*s.%s%s%s", (int)strcspn(file, "."), file,
				 test->name, row ? "." : "", row ? *row : "");
			if (!selected(name))
				continue;
			nr_cases++;
			if (visit)
				visit(test, row, name);
		}
	}
}

static void list_case(const struct test_case *test, const void *row, const char *name)
{
	puts(name);
}

static void run_case(const struct test_case *test, const void *row, const char *name)
{
	uint64_t start = now_us();
	pid_t pid = MUST(fork());
	int status;

	if (!pid) {
		setpgid(0, 0);
		test_time_limit(TIME_LIMIT_S);
		test->run(row);
		exit(PASSED);
	}

	/* The case's own children go with it, so that they hold no device. */
	MUST(waitid(P_PID, pid, &(siginfo_t){}, WEXITED | WNOWAIT));
	kill(-pid, SIGKILL);
	MUST(waitpid(pid, &status, 0));
	while (waitpid(-pid, NULL, 0) > 0)
		;

	if (ms_since(start) > SLOW_MS)
		note("took %ld ms", ms_since(start));
	if (WIFSIGNALED(status))
		note("%s", strsignal(WTERMSIG(status)));

	if (status == W_EXITCODE(PASSED, 0)) {
		printf("ok %u %s\n", nr_cases, name);
	} else if (status == W_EXITCODE(SKIPPED, 0)) {
		printf("ok %u %s # SKIP %s\n", nr_cases, name, skip_reason);
	} else {
		printf("not ok %u %s\n", nr_cases, name);
		nr_failed++;
	}
	settings_restore();
}

int main(int argc, char **argv)
{
	bool list = argc > 1 && !strcmp(argv[1], "-l");

	setlinebuf(stdout);
	patterns = argv + 1 + list;
	visit_cases(list ? list_case : NULL);
	if (!nr_cases) {
		fprintf(stderr, "No case matches. Usage: %s [-l] [PATTERN...]\n", argv[0]);
		return 2;
	}
	if (list)
		return 0;

	skip_reason = shared_alloc(REASON_SIZE);
	settings_init();
	MUST(prctl(PR_SET_CHILD_SUBREAPER, 1));

	printf("TAP version 13\n1..%u\n", nr_cases);
	visit_cases(run_case);
	return nr_failed ? FAILED : PASSED;
}
