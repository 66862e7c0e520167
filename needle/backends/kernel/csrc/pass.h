// One pass of the transformer over tokens from any number of sequences.
#pragma once

#include "model.h"

enum { SPAN = 256 };  // the logits of one task

typedef struct {
    const PageEntry *pages;  // the new tokens fill their last slots
    int32_t page_count, position, tokens, outputs;  // the last `outputs` tokens get logits
} Step;

typedef struct {
    const PageEntry *pages;
    int page, slot;
    Rotation rotation;
} Row;

typedef struct Pass {
    Model *model;
    int tokens, outputs, layer, tensor;
    Row rows[MAX_TOKENS];
    int output_rows[MAX_OUTPUTS];
    float residual[MAX_TOKENS * MAX_WIDTH], queries[MAX_TOKENS * MAX_WIDTH], final[MAX_OUTPUTS * MAX_WIDTH];
    Activation normed[MAX_TOKENS * MAX_WIDTH / GROUP], inner[MAX_TOKENS * MAX_WIDTH / GROUP];
    Tables tables[MAX_OUTPUTS];
    Scores *scores;  // page_room for each thread
    int page_room;
    struct Argmax *argmaxes;
    float peaks[MAX_OUTPUTS][MAX_VOCABULARY / SPAN];  // the highest of each span of logits
    Half logits[];  // coarse, a vocabulary's worth for each output
} Pass;

static void make_rotation(const Shape *shape, int position, Rotation *out) {
    double angle = position, step = pow(shape->rope_base, -2.0 / HEAD);
    for (int i = 0; i < HEAD; i += 2, angle *= step) {
        out->cosines[i] = out->cosines[i + 1] = (float)cos(angle);
        out->sines[i + 1] = (float)sin(angle);
        out->sines[i] = -out->sines[i + 1];
    }
}

static __attribute__((noinline)) void multiply_body(Pass *pass, int tensor, int first, int rows, const Activation *in, float *out) {
    Matrix matrix = pass->model->layers[pass->layer].matrices[tensor];
    if (body_bits(&pass->model->shape) == 5) multiply(matrix, 5, first, rows, in, pass->tokens, out);
    else multiply(matrix, 6, first, rows, in, pass->tokens, out);
}

static void normalise(const Shape *shape, const float *from, const float *weights, float *to) {
    Floats squares = splat(0);
    for (int i = 0; i < shape->width; i += 8) squares = mul_add(load(from + i), load(from + i), squares);
    float factor = 1 / sqrtf(sum_of(squares) / shape->width + shape->epsilon);
    for (int i = 0; i < shape->width; i++) to[i] = from[i] * factor * weights[i];
}

static void quantise_row(const float *from, int columns, Activation *to, int tokens) {
    for (int group = 0; group < columns / GROUP; group++) quantise(from + group * GROUP, to + group * tokens);
}

static void norm_task(void *shared, int token, int thread) {
    Pass *pass = shared;
    const Shape *shape = &pass->model->shape;
    float row[MAX_WIDTH];
    normalise(shape, pass->residual + token * shape->width, pass->model->layers[pass->layer].norms[pass->tensor], row);
    quantise_row(row, shape->width, pass->normed + token, pass->tokens);
}

// One head of queries, keys or values, for every token.
static void project_task(void *shared, int head, int thread) {
    Pass *pass = shared;
    const Shape *shape = &pass->model->shape;
    int heads = shape->width / HEAD, narrow = heads / QUERIES;
    int tensor = head < heads ? QUERY : KEY + (head - heads) / narrow;
    if (tensor != QUERY) head = (head - heads) % narrow;
    float products[pass->tokens][HEAD];
    multiply_body(pass, tensor, head * HEAD, HEAD, pass->normed, products[0]);
    for (int token = 0; token < pass->tokens; token++) {
        const Row *row = &pass->rows[token];
        float *numbers = products[token];
        if (tensor == QUERY) {
            for (int i = 0; i < HEAD; i += 8) store(numbers + i, mul(load(numbers + i), splat(shape->attention_scale)));
            rotate(numbers, &row->rotation, pass->queries + token * shape->width + head * HEAD);
            continue;
        }
        HeadCache *cache = row->pages[row->page].heads + pass->layer * narrow + head;
        Half keys[HEAD], *halves = tensor == KEY ? keys : cache->values[row->slot];
        if (tensor == KEY) rotate(numbers, &row->rotation, numbers);
        for (int i = 0; i < HEAD; i += 8) store_halves(halves + i, load(numbers + i));
        if (tensor == KEY)
            for (int i = 0; i < HEAD; i++) cache->keys[i][row->slot] = keys[i];
    }
}

static void attend_task(void *shared, int index, int thread) {
    Pass *pass = shared;
    int width = pass->model->shape.width, span = QUERIES * HEAD;
    int head = index / pass->tokens, token = index % pass->tokens;
    const Row *row = &pass->rows[token];
    float out[QUERIES * HEAD];
    attend(pass->queries + token * width + head * span, row->pages, row->page, row->slot,
           pass->layer * (width / span) + head, pass->scores + (size_t)thread * pass->page_room, out);
    quantise_row(out, span, pass->inner + head * span / GROUP * pass->tokens + token, pass->tokens);
}

// One group of the feed-forward layer's inner numbers, for every token.
static void gate_task(void *shared, int group, int thread) {
    Pass *pass = shared;
    float gates[pass->tokens][GROUP], ups[pass->tokens][GROUP];
    multiply_body(pass, GATE, group * GROUP, GROUP, pass->normed, gates[0]);
    multiply_body(pass, UP, group * GROUP, GROUP, pass->normed, ups[0]);
    for (int token = 0; token < pass->tokens; token++) {
        float inner[GROUP];
        for (int i = 0; i < GROUP; i += 8) {
            Floats gate = load(gates[token] + i);
            store(inner + i, mul(divide(gate, add(splat(1), exponential(sub(splat(0), gate)))), load(ups[token] + i)));
        }
        quantise(inner, pass->inner + group * pass->tokens + token);
    }
}

static void add_task(void *shared, int group, int thread) {
    Pass *pass = shared;
    const Shape *shape = &pass->model->shape;
    float products[pass->tokens][GROUP];
    multiply_body(pass, pass->tensor, group * GROUP, GROUP, pass->inner, products[0]);
    for (int token = 0; token < pass->tokens; token++) {
        float *to = pass->residual + token * shape->width + group * GROUP;
        for (int i = 0; i < GROUP; i += 8)
            store(to + i, mul_add(load(products[token] + i), splat(shape->residual_scale), load(to + i)));
    }
}

static void head_task(void *shared, int span, int thread) {
    Pass *pass = shared;
    const Shape *shape = &pass->model->shape;
    for (int token = span * SPAN; token < (span + 1) * SPAN; token += BLOCK_TOKENS) {
        const uint8_t *block = pass->model->head + token / BLOCK_TOKENS * block_bytes(shape->width);
        for (int output = 0; output < pass->outputs; output++)
            score_block(block, shape->width, pass->tables + output, pass->logits + output * shape->vocabulary + token);
    }
    for (int output = 0; output < pass->outputs; output++) {
        const Half *logits = pass->logits + output * shape->vocabulary + span * SPAN;
        Floats peak = splat(-INFINITY);
        for (int i = 0; i < SPAN; i += 8) peak = maximum(load_halves(logits + i), peak);
        pass->peaks[output][span] = max_of(peak);
    }
}

static void run_tasks(Pass *pass, Task *task, int tensor, int count) {
    pass->tensor = tensor;
    pool_run(&pass->model->pool, task, pass, count);
}

static bool lay_out(Pass *pass, const Step *steps, int count) {
    pass->tokens = pass->outputs = 0;
    for (const Step *step = steps; step < steps + count; step++) {
        int page = step->page_count - 1, slot = step->pages[page].count;
        for (int index = step->tokens - 1; index >= 0; index--) {
            if (!slot) slot = step->pages[--page].count;
            Row *row = &pass->rows[pass->tokens + index];
            row->pages = step->pages, row->page = page, row->slot = --slot;
            make_rotation(&pass->model->shape, step->position + index, &row->rotation);
        }
        pass->tokens += step->tokens;
        for (int back = step->outputs; back > 0; back--) pass->output_rows[pass->outputs++] = pass->tokens - back;
        if (step->page_count > pass->page_room) {
            free(pass->scores);
            pass->scores = aligned_alloc(64, 2 * (size_t)step->page_count * pass->model->pool.size * sizeof(Scores));
            pass->page_room = pass->scores ? 2 * step->page_count : 0;
            if (!pass->scores) return false;
        }
    }
    return true;
}

// After the last layer's keys and values are stored, only the tokens that get logits matter.
static void keep_outputs(Pass *pass) {
    size_t width = pass->model->shape.width;
    for (int output = 0; output < pass->outputs; output++) {
        int row = pass->output_rows[output];
        pass->rows[output] = pass->rows[row];
        memmove(pass->residual + output * width, pass->residual + row * width, width * sizeof(float));
        memmove(pass->queries + output * width, pass->queries + row * width, width * sizeof(float));
    }
    pass->tokens = pass->outputs;
}

static void run_pass(Pass *pass, const int32_t *tokens) {
    Model *model = pass->model;
    const Shape *shape = &model->shape;
    int width = shape->width, narrow = width / HEAD / QUERIES;
    for (int token = 0; token < pass->tokens; token++) {
        float *row = pass->residual + token * width;
        read_embedding(model, tokens[token], row);
        for (int i = 0; i < width; i++) row[i] *= shape->embedding_scale;
    }
    for (pass->layer = 0; pass->layer < shape->layers; pass->layer++) {
        run_tasks(pass, norm_task, ATTENTION_NORM, pass->tokens);
        run_tasks(pass, project_task, QUERY, (QUERIES + 2) * narrow);
        if (pass->layer == shape->layers - 1) keep_outputs(pass);
        if (!pass->tokens) return;
        run_tasks(pass, attend_task, QUERY, narrow * pass->tokens);
        run_tasks(pass, add_task, MIX, width / GROUP);
        run_tasks(pass, norm_task, FEED_NORM, pass->tokens);
        run_tasks(pass, gate_task, GATE, shape->hidden / GROUP);
        run_tasks(pass, add_task, DOWN, width / GROUP);
    }
    for (int output = 0; output < pass->outputs; output++) {
        normalise(shape, pass->residual + output * width, model->final_norm, pass->final + output * width);
        make_tables(pass->final + output * width, width, shape->logit_scale, pass->tables + output);
    }
    pool_run(&model->pool, head_task, pass, shape->vocabulary / SPAN);
}
