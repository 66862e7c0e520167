// Finds the likeliest tokens: the coarse head nominates them, and their stored rows score them exactly.
#pragma once

#include "pass.h"

enum { NOMINEES = 32, NEGLIGIBLE = 12 };

typedef struct {
    int32_t count, tokens[NOMINEES];  // best first
    float logits[NOMINEES];
    float rest;  // one logit that stands for all the other tokens
} Ranking;

static void insert(Ranking *ranking, int token, float logit) {
    int at = ranking->count < NOMINEES ? ranking->count++ : NOMINEES - 1;
    for (; at && ranking->logits[at - 1] < logit; at--)
        ranking->tokens[at] = ranking->tokens[at - 1], ranking->logits[at] = ranking->logits[at - 1];
    ranking->tokens[at] = token, ranking->logits[at] = logit;
}

// The sum of e^(logit - bar) over the tokens of the mask that are below the bar.
static float weight_below(const float *logits, int count, const uint8_t *mask, uint8_t flip, float bar) {
    __m256 sum = _mm256_setzero_ps();
    __m256i to_sign = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    for (int byte = 0; byte < count / 8; byte++) {
        if (mask[byte] == flip) continue;
        __m256 gap = _mm256_loadu_ps(logits + 8 * byte) - bar;
        __m256 counts = _mm256_castsi256_ps(_mm256_sllv_epi32(_mm256_set1_epi32(mask[byte] ^ flip), to_sign));
        sum += _mm256_blendv_ps(_mm256_setzero_ps(), exponential(gap), _mm256_and_ps(counts, gap));
    }
    return sum_of(sum);
}

// Ranks the tokens whose bit in `mask`, after an exclusive or with `flip`, is set.
// `best` is the highest logit known so far.
static void rank(Pass *pass, int output, const uint8_t *mask, uint8_t flip, float best, Ranking *out) {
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
    out->count = 0, out->rest = -INFINITY;
    float nominated = 0, scored = 0;  // the weights of the lower half of the nominees, coarse and exact
    for (int index = 0; index < nominees.count; index++) {
        float row[MAX_WIDTH];
        read_embedding(pass->model, nominees.tokens[index], row);
        __m256 sum = _mm256_setzero_ps();
        for (int i = 0; i < shape->width; i += 8)
            sum = _mm256_fmadd_ps(_mm256_loadu_ps(row + i), _mm256_loadu_ps(final + i), sum);
        float logit = sum_of(sum) / shape->logit_scale;
        insert(out, nominees.tokens[index], logit);
        if (index >= NOMINEES / 2) nominated += expf(nominees.logits[index] - bar), scored += expf(logit - bar);
    }
    // The coarse head errs on the other tokens much as it did on the last nominees.
    if (nominees.count == NOMINEES && fmaxf(best, out->logits[0]) - bar < NEGLIGIBLE)
        out->rest = bar + logf(weight_below(coarse, shape->vocabulary, mask, flip, bar) * scored / nominated);
}
