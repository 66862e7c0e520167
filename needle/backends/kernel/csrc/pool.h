// A thread pool for short, back-to-back loops.
//
// Each thread starts on its own run of tasks, so that it streams through memory, and then takes what
// the others have left. No loop waits for a thread that is asleep or was never scheduled.
//
// Every atomic access is sequentially consistent, and Arm's weak ordering needs that. Taking from `left` shows a
// thread its task, and `unfinished` shows the caller the results. A thread that goes to sleep writes `sleepers` and
// reads `round` while the caller does the reverse, and one of them must see the other.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "vector.h"

enum { MAX_THREADS = 512, SPINS_BEFORE_SLEEP = 1 << 14, SPINS_BEFORE_YIELD = 1 << 12 };

typedef void Task(void *shared, int index, int thread);

typedef struct Pool Pool;

typedef struct {
    _Alignas(CACHE_LINE) atomic_int left;
    int end;
    Pool *pool;
    pthread_t thread;
} Lane;

struct Pool {
    Lane lanes[MAX_THREADS];  // the first is the caller's
    int size;
    Task *task;
    void *shared;
    _Alignas(CACHE_LINE) atomic_int unfinished;
    _Alignas(CACHE_LINE) atomic_uint round;
    atomic_int sleepers;
    atomic_bool closing;
    pthread_mutex_t lock;
    pthread_cond_t wake;
};

static void pool_work(Pool *pool, int thread) {
    int finished = 0;
    for (int turn = 0; turn < pool->size; turn++) {
        Lane *lane = &pool->lanes[(thread + turn) % pool->size];
        for (int left = lane->left; left > 0; left = lane->left) {
            if (atomic_compare_exchange_weak(&lane->left, &left, left - 1)) {
                pool->task(pool->shared, lane->end - left, thread);
                finished++;
            }
        }
    }
    if (finished) pool->unfinished -= finished;
}

static void *pool_thread(void *own) {
    Pool *pool = ((Lane *)own)->pool;
    for (unsigned seen = 0;;) {
        for (int spin = 0; spin < SPINS_BEFORE_SLEEP && pool->round == seen; spin++) spin_pause();
        if (pool->round == seen) {
            pthread_mutex_lock(&pool->lock);
            pool->sleepers++;
            while (pool->round == seen) pthread_cond_wait(&pool->wake, &pool->lock);
            pool->sleepers--;
            pthread_mutex_unlock(&pool->lock);
        }
        seen = pool->round;
        if (pool->closing) return NULL;
        pool_work(pool, (int)((Lane *)own - pool->lanes));
    }
}

static void pool_announce(Pool *pool) {
    pool->round++;
    if (pool->sleepers) {
        pthread_mutex_lock(&pool->lock);
        pthread_cond_broadcast(&pool->wake);
        pthread_mutex_unlock(&pool->lock);
    }
}

// Runs task(shared, index, thread) for every index below count.
static void pool_run(Pool *pool, Task *task, void *shared, int count) {
    if (count == 1) {
        task(shared, 0, 0);
        return;
    }
    pool->task = task;
    pool->shared = shared;
    pool->unfinished = count;
    for (int index = 0; index < pool->size; index++) {
        Lane *lane = &pool->lanes[index];
        lane->end = (int)((long)count * (index + 1) / pool->size);
        lane->left = lane->end - (int)((long)count * index / pool->size);
    }
    pool_announce(pool);
    pool_work(pool, 0);
    for (int spin = 1; pool->unfinished; spin++) {
        if (spin % SPINS_BEFORE_YIELD) spin_pause();
        else sched_yield();
    }
}

// Starts as many of the threads as the system allows. `pool` must be zeroed.
static void pool_open(Pool *pool, int threads) {
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    for (pool->size = 1; pool->size < threads && pool->size < MAX_THREADS; pool->size++) {
        Lane *lane = &pool->lanes[pool->size];
        lane->pool = pool;
        if (pthread_create(&lane->thread, NULL, pool_thread, lane)) break;
    }
}

static void pool_close(Pool *pool) {
    pool->closing = true;
    pool_announce(pool);
    for (int index = 1; index < pool->size; index++) pthread_join(pool->lanes[index].thread, NULL);
}
