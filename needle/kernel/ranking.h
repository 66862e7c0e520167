// Finds the likeliest tokens: the coarse head nominates them, and their stored rows score them exactly.
#pragma once

#include "pass.h"

enum { NOMINEES = 32 };

typedef struct {
    int32_t count, tokens[NOMINEES];  // best first
    float logits[NOMINEES];
} Ranking;

static void insert(Ranking *ranking, int token, float logit) {
    int at = ranking->count < NOMINEES ? ranking->count++ : NOMINEES - 1;
    for (; at && ranking->logits[at - 1] < logit; at--)
        ranking->tokens[at] = ranking->tokens[at - 1], ranking->logits[at] = ranking->logits[at - 1];
    ranking->tokens[at] = token, ranking->logits[at] = logit;
}

// Ranks the tokens whose bit in `mask`, after an exclusive or with `flip`, is set.
static void rank(Pass *pass, int output, const uint8_t *mask, uint8_t flip, Ranking *out) {
    const Shape *shape = &pass->model->shape;
    const float *coarse = pass->logits + output * shape->vocabulary, *final = pass->final + output * shape->width;
    Ranking nominees = {0};
    float bar = -INFINITY;
    for (int byte = 0; byte < shape->vocabulary / 8; byte++) {
        __m256 above = _mm256_cmp_ps(_mm256_loadu_ps(coarse + 8 * byte), _mm256_set1_ps(bar), _CMP_GT_OQ);
        for (int bits = (mask[byte] ^ flip) & _mm256_movemask_ps(above); bits; bits &= bits - 1) {
            int token = 8 * byte + __builtin_ctz(bits);
            if (coarse[token] > bar) insert(&nominees, token, coarse[token]);
            if (nominees.count == NOMINEES) bar = nominees.logits[NOMINEES - 1];
        }
    }
    out->count = 0;
    for (int index = 0; index < nominees.count; index++) {
        float row[MAX_WIDTH];
        read_embedding(pass->model, nominees.tokens[index], row);
        __m256 sum = _mm256_setzero_ps();
        for (int i = 0; i < shape->width; i += 8)
            sum = _mm256_fmadd_ps(_mm256_loadu_ps(row + i), _mm256_loadu_ps(final + i), sum);
        insert(out, nominees.tokens[index], sum_of(sum) / shape->logit_scale);
    }
}
