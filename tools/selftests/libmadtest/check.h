/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Test cases and their checks.
 *
 * Each case runs in a process of its own, and a failed check ends that
 * process. So helpers and threads can check as freely as the case itself,
 * and whatever the case had open is released by the kernel.
 */
#ifndef MADTEST_CHECK_H
#define MADTEST_CHECK_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define ATTRIBUTE(x)	__attribute__((x))
#define __printf(a, b)	ATTRIBUTE(__format__(printf, a, b))
#define __noreturn	ATTRIBUTE(__noreturn__)

struct test_case {
	const char *file;
	const char *name;
	void (*run)(const void *row);
	const void *rows;	/* each starts with its name; NULL without a table */
	size_t row_size;
	size_t nr_rows;
	struct test_case *next;
};

void test_register(struct test_case *test);

#define __TEST(fn, table, size, count)						\
	static ATTRIBUTE(__constructor__) void register_##fn(void)	\
	{									\
		static struct test_case test = {				\
			__FILE__, #fn, run_##fn, table, size, count		\
		};								\
		test_register(&test);						\
	}

/* TEST(name) { ... } defines one case. */
#define TEST(fn)								\
	static void test_##fn(void);						\
	static void run_##fn(const void *row) { test_##fn(); }			\
	__TEST(fn, NULL, 0, 1)							\
	static void test_##fn(void)

/* TEST_EACH(name, table) { ... } defines one case for each @row of the table. */
#define TEST_EACH(fn, table)							\
	static void test_##fn(typeof(&(table)[0]) row);				\
	static void run_##fn(const void *row) { test_##fn(row); }		\
	__TEST(fn, table, sizeof((table)[0]), ARRAY_SIZE(table))		\
	static void test_##fn(typeof(&(table)[0]) row)

__printf(1, 2) void note(const char *fmt, ...);
__printf(1, 2) __noreturn void skip(const char *fmt, ...);
__printf(2, 3) __noreturn void fail_at(const char *where, const char *fmt, ...);

/* Replaces the case's time limit, counting from now. */
void test_time_limit(unsigned int seconds);

bool on_stock(void);

/*
 * Marks a case that the stock layer is known to fail. It is skipped there,
 * unless MADTEST_STOCK_FAULTS is set. MADTEST_STOCK_UMAD says that the stock
 * ib_umad runs on Madrigal's core, and has such cases skipped as well.
 */
void stock_fault(const char *what);

/* Marks a case that needs something the stock layer does not have. */
void needs_madrigal(const char *what);

void check_range(const char *where, const char *expr, long long seen,
		 long long min, long long max);
void check_equal(const char *where, const char *expr, long long seen, long long want);
void check_bytes(const char *where, const char *expr, const void *seen,
		 const void *want, size_t len);
void check_hex(const char *where, const char *expr, const void *seen, const char *hex);
void check_string(const char *where, const char *expr, const char *seen,
		  const char *want);
long check_call(const char *where, const char *expr, long ret);

/* The result of a C library call in the kernel's form: a value or -errno. */
static inline long sys(long ret)
{
	return ret < 0 ? -errno : ret;
}

/* Wraps the call of a helper, so that a failure inside it also names the caller. */
extern __thread const char *last_step;
#define __STRINGIFY(x)			#x
#define __POSITION(line)		__FILE__ ":" __STRINGIFY(line)
#define STEP(call)			(last_step = __HERE, (call))

#define __HERE				__POSITION(__LINE__)

#define FAIL(...)			fail_at(__HERE, __VA_ARGS__)
#define CHECK(cond)			((cond) ? (void)0 : FAIL("%s is false", #cond))
#define CHECK_EQ(seen, want)		check_equal(__HERE, #seen, seen, want)
#define CHECK_RANGE(seen, min, max)	check_range(__HERE, #seen, seen, min, max)
#define CHECK_GE(seen, min)		check_range(__HERE, #seen, seen, min, INT64_MAX)
#define CHECK_STR(seen, want)		check_string(__HERE, #seen, seen, want)
#define CHECK_MEM(seen, want, len)	check_bytes(__HERE, #seen, seen, want, len)
#define CHECK_ZERO(seen, len)		check_bytes(__HERE, #seen, seen, NULL, len)
/* @hex is pairs of digits, with spaces anywhere between pairs. */
#define CHECK_HEX(seen, hex)		check_hex(__HERE, #seen, seen, hex)
/* Evaluates to the result of a C library call that must succeed. */
#define MUST(call)			check_call(__HERE, #call, call)

#endif
