// Finds the likeliest tokens: the coarse head nominates them, and their stored rows score them exactly.
#pragma once

#include "pass.h"

// A coarse logit errs by about 2. So any token whose coarse logit is within NEAR of the best is scored, up to
// MOST_SCORED of them, and those down to FAR while they are few.
enum { TOP_K = 32, MOST_SCORED = 1024, NEAR = 8, FAR = 14, BANDS_TO_A_LOGIT = 4, BANDS = 32 * BANDS_TO_A_LOGIT };

#define UNSCORED_WEIGHT 0.5f  // the tokens just below the bar are mostly ones that the coarse head overrates

typedef struct {
    int32_t count, tokens[TOP_K];  // best first
    float logits[TOP_K];
    float rest;  // one logit that stands for all the other tokens
} TopK;

typedef struct Argmax {
    int32_t token;
    float probability;
} Argmax;

// Returns the logit of the token that finds no place, if there is one.
static float insert(TopK *top, int token, float logit) {
    float dropped = top->count < TOP_K ? -INFINITY : top->logits[TOP_K - 1];
    if (logit < dropped) return logit;
    int at = top->count < TOP_K ? top->count++ : TOP_K - 1;
    for (; at && top->logits[at - 1] < logit; at--)
        top->tokens[at] = top->tokens[at - 1], top->logits[at] = top->logits[at - 1];
    top->tokens[at] = token, top->logits[at] = logit;
    return dropped;
}

// An output's tokens whose bit in `mask`, after an exclusive or with `flip`, is set.
typedef struct {
    const Half *coarse;
    const float *peaks;
    const uint8_t *mask;
    uint8_t flip;
    int vocabulary;
} Tokens;

// The first of them from `token` on whose coarse logit is above the bar, or -1.
INLINE int next_above(const Tokens *among, int token, float bar) {
    for (; token < among->vocabulary; token = (token | 7) + 1) {
        if (among->peaks[token / SPAN] <= bar) {
            token |= SPAN - 1;
            continue;
        }
        int bits = (among->mask[token / 8] ^ among->flip) & bits_above(load_halves(among->coarse + token / 8 * 8), bar);
        if (bits >> token % 8) return token + __builtin_ctz(bits >> token % 8);
    }
    return -1;
}

// The sum of e^(logit - bar) over those that are below the bar.
static float weight_below(const Tokens *among, float bar) {
    Floats sum = splat(0);
    for (int byte = 0; byte < among->vocabulary / 8; byte++) {
        if (among->mask[byte] == among->flip) continue;
        Floats gap = sub(load_halves(among->coarse + 8 * byte), splat(bar));
        sum = add(sum, keep_negative(among->mask[byte] ^ among->flip, gap, exponential(gap)));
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

// The coarse logit above which tokens are worth scoring, beside one of this logit.
static float find_bar(const Tokens *among, float best) {
    float floor = best - FAR;
    int counts[BANDS] = {0}, above = 0, band = BANDS;
    for (int token = -1; (token = next_above(among, token + 1, floor)) >= 0;) {
        float height = (from_half(among->coarse[token]) - floor) * BANDS_TO_A_LOGIT;
        counts[height < BANDS ? (int)height : BANDS - 1]++;
    }
    while (band && (!above || above + counts[band - 1] <= (band > (FAR - NEAR) * BANDS_TO_A_LOGIT ? MOST_SCORED : TOP_K)))
        above += counts[--band];
    return floor + (float)band / BANDS_TO_A_LOGIT;
}

// Ranks the tokens that `mask` and `flip` select. `best` is the highest logit known so far.
static void rank(Pass *pass, int output, const uint8_t *mask, uint8_t flip, float best, TopK *out) {
    int vocabulary = pass->model->shape.vocabulary, leader = -1;
    Tokens among = {pass->logits + output * vocabulary, pass->peaks[output], mask, flip, vocabulary};
    float lead = -INFINITY;
    for (int token = -1; (token = next_above(&among, token + 1, lead)) >= 0;) leader = token, lead = from_half(among.coarse[token]);
    *out = (TopK){.logits = {NAN}, .rest = -INFINITY};
    if (leader < 0) return;
    insert(out, leader, exact_logit(pass, output, leader));
    float bar = find_bar(&among, best = fmaxf(best, out->logits[0]));
    float rest = UNSCORED_WEIGHT * weight_below(&among, bar) * expf(bar - best);
    for (int token = -1; (token = next_above(&among, token + 1, bar)) >= 0;)
        if (token != leader) rest += expf(insert(out, token, exact_logit(pass, output, token)) - best);
    out->rest = best + logf(rest);
}

// The likeliest token of all. Its probability is not a number if the logits are not.
static void argmax_task(void *shared, int output, int thread) {
    static uint8_t no_tokens[MAX_VOCABULARY / 8];
    Pass *pass = shared;
    TopK all;
    rank(pass, output, no_tokens, 0xff, -INFINITY, &all);
    float total = expf(all.rest - all.logits[0]);
    for (int index = 0; index < all.count; index++) total += expf(all.logits[index] - all.logits[0]);
    pass->argmaxes[output] = (Argmax){all.tokens[0], 1 / total};
}
