// What Python calls: needle's model on one instruction set. See docs/engines.md.

#include "top_k.h"

#define EXPORT __attribute__((visibility("default")))

// NULL if this processor lacks the instruction set, and then no other function here may be called.
EXPORT BASELINE const char *kernel_instruction_set(void) { return is_supported() ? INSTRUCTION_SET : NULL; }

EXPORT void kernel_close(Model *model) {
    pool_close(&model->pool);
    if (model->arena && model->arena != MAP_FAILED) munmap(model->arena, model->arena_bytes);
    if (model->pass) free(model->pass->scores);
    free(model->pass);
    free(model->layers);
    free(model);
}

// NULL if the file is cut short or memory is lacking. `file` must stay open.
EXPORT Model *kernel_open(int file, const Shape *shape, const int64_t *offsets, int threads) {
    Model *model = aligned_alloc(_Alignof(Model), sizeof(Model));
    if (!model) return NULL;
    memset(model, 0, sizeof(Model));
    model->file = file, model->shape = *shape;
    pool_open(&model->pool, threads);
    model->pass = calloc(1, sizeof(Pass) + (size_t)MAX_OUTPUTS * shape->vocabulary * sizeof(Half));
    if (!model->pass || !load_weights(model, offsets)) {
        kernel_close(model);
        return NULL;
    }
    model->pass->model = model;
    return model;
}

// At most MAX_TOKENS tokens and MAX_OUTPUTS outputs in all. Each output gets its argmax.
EXPORT bool kernel_run(Model *model, const Step *steps, int count, const int32_t *tokens, Argmax *argmaxes) {
    if (!lay_out(model->pass, steps, count)) return false;
    run_pass(model->pass, tokens);
    model->pass->argmaxes = argmaxes;
    if (model->pass->outputs) pool_run(&model->pool, argmax_task, model->pass, model->pass->outputs);
    return !model->unreadable;
}

// For an output of the latest pass: the best tokens that `mask` allows, and the best that it does not.
EXPORT bool kernel_top_k(Model *model, int output, const uint8_t *mask, TopK tops[2]) {
    rank(model->pass, output, mask, 0, -INFINITY, &tops[0]);
    rank(model->pass, output, mask, 0xff, tops[0].logits[0], &tops[1]);
    return !model->unreadable;
}
