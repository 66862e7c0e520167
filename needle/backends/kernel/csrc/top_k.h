// Finds the likeliest tokens: the coarse head nominates them, and their stored rows score them exactly.
#pragma once

#include "pass.h"

enum { TOP_K = 32, NEGLIGIBLE = 12 };

typedef struct {
    int32_t count, tokens[TOP_K];  // best first
    float logits[TOP_K];
    float rest;  // one logit that stands for all the other tokens
} TopK;

typedef struct Argmax {
    int32_t token;
    float probability;
} Argmax;

static void insert(TopK *top, int token, float logit) {
    int at = top->count < TOP_K ? top->count++ : TOP_K - 1;
    for (; at && top->logits[at - 1] < logit; at--)
        top->tokens[at] = top->tokens[at - 1], top->logits[at] = top->logits[at - 1];
    top->tokens[at] = token, top->logits[at] = logit;
}

// The sum of e^(logit - bar) over the tokens of the mask that are below the bar.
static float weight_below(const float *logits, int count, const uint8_t *mask, uint8_t flip, float bar) {
    Floats sum = splat(0);
    for (int byte = 0; byte < count / 8; byte++) {
        if (mask[byte] == flip) continue;
        Floats gap = sub(load(logits + 8 * byte), splat(bar));
        sum = add(sum, keep_negative(mask[byte] ^ flip, gap, exponential(gap)));
    }
    return sum_of(sum);
}

static float exact_logit(Pass *pass, int output, int token) {
    const Shape *shape = &pass->model->shape;
    float row[MAX_WIDTH];
    read_embedding(pass->model, token, row);
    Floats sum = splat(0);
    for (int i = 0; i < shape->width; i += 8)
        sum = mul_add(load(row + i), load(pass->final + output * shape->width + i), sum);
    return sum_of(sum) / shape->logit_scale;
}

// Ranks the tokens whose bit in `mask`, after an exclusive or with `flip`, is set. `best` is the highest
// logit known so far. The coarse head never errs by anything like NEGLIGIBLE, so it can rule tokens out.
static void rank(Pass *pass, int output, const uint8_t *mask, uint8_t flip, float best, TopK *out) {
    int vocabulary = pass->model->shape.vocabulary;
    const float *coarse = pass->logits + output * vocabulary;
    TopK nominees = {0};
    float bar = best - NEGLIGIBLE;
    for (int span = 0; span < vocabulary / SPAN; span++) {
        if (pass->peaks[output][span] <= bar) continue;
        for (int byte = span * SPAN / 8; byte < (span + 1) * SPAN / 8; byte++) {
            if (mask[byte] == flip) continue;
            int above = bits_above(load(coarse + 8 * byte), bar);
            for (int bits = (mask[byte] ^ flip) & above; bits; bits &= bits - 1) {
                int token = 8 * byte + __builtin_ctz(bits);
                if (coarse[token] > bar) insert(&nominees, token, coarse[token]);
                if (nominees.count == TOP_K) bar = nominees.logits[TOP_K - 1];
            }
        }
    }
    out->count = 0, out->rest = -INFINITY;
    float nominated = 0, scored = 0;  // the weights of the lower half of the nominees, coarse and exact
    for (int index = 0; index < nominees.count && nominees.logits[index] > best - NEGLIGIBLE; index++) {
        float logit = exact_logit(pass, output, nominees.tokens[index]);
        insert(out, nominees.tokens[index], logit);
        best = fmaxf(best, logit);
        if (index >= TOP_K / 2) nominated += expf(nominees.logits[index] - bar), scored += expf(logit - bar);
    }
    // The coarse head errs on the other tokens much as it did on the last nominees.
    if (out->count == TOP_K) out->rest = bar + logf(weight_below(coarse, vocabulary, mask, flip, bar) * scored / nominated);
}

// The likeliest token of all. Its probability is not a number if the logits are not.
static void argmax_task(void *shared, int output, int thread) {
    static uint8_t no_tokens[MAX_VOCABULARY / 8];
    Pass *pass = shared;
    int vocabulary = pass->model->shape.vocabulary, span = 0;
    const float *peaks = pass->peaks[output], *coarse = pass->logits + output * vocabulary;
    for (int other = 1; other < vocabulary / SPAN; other++) span = peaks[other] > peaks[span] ? other : span;
    int token = span * SPAN;
    while (coarse[token] != peaks[span] && token % SPAN < SPAN - 1) token++;
    TopK all = {.logits = {NAN}};
    rank(pass, output, no_tokens, 0xff, exact_logit(pass, output, token), &all);
    float total = expf(all.rest - all.logits[0]);
    for (int index = 0; index < all.count; index++) total += expf(all.logits[index] - all.logits[0]);
    pass->argmaxes[output] = (Argmax){all.tokens[0], 1 / total};
}
