// Evaluates fixed tokens and writes out all that the kernel computes for them, to be compared between builds.
// Run with a file, the threads, the tokens, how many go in a pass, the twelve numbers of a Shape, and the offsets.

#include "kernel.c"

#include <fcntl.h>
#include <stdio.h>

enum { FIRST_PAGE_TOKENS = 5 };  // a cached part may end on a page that is not full

// Not rand(), which differs between systems.
static uint32_t scramble(uint32_t x) { return (x + 1) * 2654435761u >> 9; }

static bool write_output(Model *model, int output, Argmax argmax, int position) {
    static uint8_t mask[MAX_VOCABULARY / 8];
    int vocabulary = model->shape.vocabulary;
    for (int byte = 0; byte < vocabulary / 8; byte++) mask[byte] = scramble(position * vocabulary + byte);
    TopK tops[2] = {0};
    if (!kernel_top_k(model, output, mask, tops) || !(argmax.probability > 0)) return false;
    fwrite(model->pass->final + output * model->shape.width, sizeof(float), model->shape.width, stdout);
    fwrite(model->pass->tables[output].entries, 16, model->shape.width / 4, stdout);
    fwrite(model->pass->logits + output * vocabulary, sizeof(Half), vocabulary, stdout);
    fwrite(&argmax, sizeof argmax, 1, stdout);
    fwrite(tops, sizeof tops, 1, stdout);
    return true;
}

int main(int count, char **arguments) {
    int threads = atoi(arguments[2]), length = atoi(arguments[3]), batch = atoi(arguments[4]);
    char **numbers = arguments + 5;
    Shape shape = {atoi(numbers[0]), atoi(numbers[1]), atoi(numbers[2]), atoi(numbers[3]), atoi(numbers[4]), atoi(numbers[5]),
                   atof(numbers[6]), atof(numbers[7]), atof(numbers[8]), atof(numbers[9]), atof(numbers[10]), atof(numbers[11])};
    int64_t offsets[count];
    for (int index = 17; index < count; index++) offsets[index - 17] = atoll(arguments[index]);
    Model *model = kernel_open(open(arguments[1], O_RDONLY), &shape, offsets, threads);
    if (!model) return 2;
    int heads = shape.layers * shape.width / HEAD / QUERIES;
    PageEntry *pages = calloc(length, sizeof(PageEntry));
    for (Step step = {pages}; step.position < length; step.position += step.tokens) {
        int32_t tokens[MAX_OUTPUTS];
        step.tokens = step.outputs = length - step.position < batch ? length - step.position : batch;
        for (int index = 0; index < step.tokens; index++) {
            int position = step.position + index;
            if (!position || position % PAGE_TOKENS == FIRST_PAGE_TOKENS)
                pages[step.page_count++].heads = calloc(heads, sizeof(HeadCache));
            pages[step.page_count - 1].count++;
            tokens[index] = scramble(position) % shape.vocabulary;
        }
        Argmax argmaxes[MAX_OUTPUTS];
        if (!kernel_run(model, &step, 1, tokens, argmaxes)) return 3;
        for (int output = 0; output < step.outputs; output++)
            if (!write_output(model, output, argmaxes[output], step.position + output)) return 4;
    }
    for (int page = 0; page < length && pages[page].heads; page++)
        fwrite(pages[page].heads, sizeof(HeadCache), heads, stdout);
    kernel_close(model);
}
