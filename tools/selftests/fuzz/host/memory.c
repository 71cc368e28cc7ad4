// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Allocators that poison, count and fail on request, and copies to and from the user. */
#include "host.h"

#define NR_PAGES	1024

long live_objects;
static unsigned int until_fault, nr_faults;

void faults_set(unsigned int nth, unsigned int count)
{
	until_fault = nth;
	nr_faults = count;
}

bool fault_strikes(void)
{
	if (until_fault > 1) {
		until_fault--;
		return false;
	}
	return nr_faults && nr_faults--;
}

static bool may_allocate(gfp_t gfp)
{
	might_sleep_if(gfpflags_allow_blocking(gfp));
	if (fault_strikes())
		return false;
	live_objects++;
	return true;
}

void *__kmalloc_noprof(size_t size, gfp_t gfp)
{
	if (size > KMALLOC_MAX_SIZE || !may_allocate(gfp))
		return NULL;
	return memset(malloc(size), gfp & __GFP_ZERO ? 0 : POISON, size);
}

kmem_buckets kmalloc_caches[NR_KMALLOC_TYPES];

void *__kmalloc_cache_noprof(struct kmem_cache *cache, gfp_t gfp, size_t size)
{
	return __kmalloc_noprof(size, gfp);
}

void *__kvmalloc_node_noprof(size_t size, gfp_t gfp, int node)
{
	return __kmalloc_noprof(size, gfp);
}

size_t kmalloc_size_roundup(size_t size)
{
	return roundup_pow_of_two(size);
}

void kfree(const void *object)
{
	live_objects -= !!object;
	free((void *)object);
}

void kvfree(const void *object)
{
	kfree(object);
}

struct kmem_cache {
	unsigned int size;
	void (*construct)(void *object);
};

struct kmem_cache *__kmem_cache_create_args(const char *name, unsigned int size,
					    struct kmem_cache_args *args, slab_flags_t flags)
{
	struct kmem_cache *cache = malloc(sizeof(*cache));

	*cache = (struct kmem_cache) { size, args->ctor };
	return cache;
}

void kmem_cache_destroy(struct kmem_cache *cache)
{
	free(cache);
}

void *kmem_cache_alloc_noprof(struct kmem_cache *cache, gfp_t gfp)
{
	void *object = __kmalloc_noprof(cache->size, gfp);

	if (object && cache->construct)
		cache->construct(object);
	return object;
}

void *kmem_cache_alloc_lru_noprof(struct kmem_cache *cache, struct list_lru *lru, gfp_t gfp)
{
	return kmem_cache_alloc_noprof(cache, gfp);
}

void kmem_cache_free(struct kmem_cache *cache, void *object)
{
	kfree(object);
}

/* Every input takes hundreds of pages, for which malloc() is too slow. Every other is a guard. */
static u8 pages[NR_PAGES][2][PAGE_SIZE] __aligned(PAGE_SIZE);
static DECLARE_BITMAP(pages_used, NR_PAGES);

unsigned long get_zeroed_page_noprof(gfp_t gfp)
{
	unsigned int i = find_first_zero_bit(pages_used, NR_PAGES);

	CHECK(i < NR_PAGES);
	if (!may_allocate(gfp))
		return 0;
	__set_bit(i, pages_used);
	__asan_unpoison_memory_region(pages[i][0], PAGE_SIZE);
	__asan_poison_memory_region(pages[i][1], SMP_CACHE_BYTES);
	return (unsigned long)memset(pages[i][0], 0, PAGE_SIZE);
}

void free_pages(unsigned long page, unsigned int order)
{
	CHECK(__test_and_clear_bit((page - (unsigned long)pages) / sizeof(*pages), pages_used));
	__asan_poison_memory_region((void *)page, PAGE_SIZE);
	live_objects--;
}

static struct rcu_head *rcu_callbacks;

void call_rcu(struct rcu_head *head, rcu_callback_t function)
{
	*head = (struct rcu_head) { rcu_callbacks, function };
	rcu_callbacks = head;
}

void kvfree_call_rcu(struct rcu_head *head, void *object)
{
	call_rcu(head, (rcu_callback_t)((void *)head - object));
}

void rcu_run_callbacks(void)
{
	struct rcu_head *head;

	while ((head = rcu_callbacks)) {
		rcu_callbacks = head->next;
		if (__is_kvfree_rcu_offset((unsigned long)head->func))
			kfree((void *)head - (unsigned long)head->func);
		else
			head->func(head);
	}
}

unsigned long task_size = ULONG_MAX;
static const void *user_start, *user_end;

void user_memory_set(const void *start, size_t len)
{
	user_start = start;
	user_end = start + len;
}

static unsigned long user_copy(void *to, const void *from, unsigned long len, const void *user)
{
	CHECK(user >= user_start && user + len <= user_end);
	if (fault_strikes())
		return len;
	memcpy(to, from, len);
	return 0;
}

unsigned long raw_copy_from_user(void *to, const void __user *from, unsigned long len)
{
	return user_copy(to, from, len, from);
}

unsigned long raw_copy_to_user(void __user *to, const void *from, unsigned long len)
{
	return user_copy(to, from, len, to);
}

/*
 * A quarantine that fits the CPU's cache still outlasts an input. For a report with
 * the stacks of malloc() and free(), and of what has leaked, replay with
 * ASAN_OPTIONS=malloc_context_size=30:detect_leaks=1.
 */
const char *__asan_default_options(void)
{
	return "quarantine_size_mb=1:malloc_context_size=0:detect_leaks=0";
}
