// Drives the kernel as the backend does, on a small model of random weights: run with a file, its two types
// and its offsets.

#include "kernel.c"

#include <fcntl.h>
#include <stdio.h>

enum { LAYERS = 2, WIDTH = 256, HIDDEN = 512, VOCABULARY = 1024, SEQUENCES = 3, ROUNDS = 60, PAGES = 256 };

int main(int count, char **arguments) {
    int64_t offsets[2 + 9 * LAYERS];
    for (int index = 4; index < count; index++) offsets[index - 4] = atoll(arguments[index]);
    Shape shape = {LAYERS, WIDTH, HIDDEN, VOCABULARY, atoi(arguments[2]), atoi(arguments[3]), 1e-5, 1e4, 0.1, 12, 0.25, 4};
    Model *model = kernel_open(open(arguments[1], O_RDONLY), &shape, offsets, 4);
    if (!model) return 2;
    static PageEntry pages[SEQUENCES][PAGES];
    Step steps[SEQUENCES] = {0};
    int passes = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int32_t tokens[MAX_TOKENS];
        int used = 0, outputs = 0, sharing = 1 + round % SEQUENCES;
        for (Step *step = steps; step < steps + sharing; step++) {
            PageEntry *own = pages[step - steps];
            step->pages = own, step->position += step->tokens;
            step->tokens = round % 10 ? 1 + rand() % (MAX_TOKENS / SEQUENCES) : MAX_TOKENS / sharing;
            step->outputs = round % 10 ? rand() % 2 : MAX_OUTPUTS / sharing;
            outputs += step->outputs;
            for (int index = 0; index < step->tokens; index++) {
                // A cached part may end on a page that is not full.
                if (!step->page_count || own[step->page_count - 1].count == PAGE_TOKENS || (!index && round % 7 == 0))
                    own[step->page_count++].heads = calloc(LAYERS * WIDTH / HEAD / QUERIES, sizeof(HeadCache));
                own[step->page_count - 1].count++;
                tokens[used++] = rand() % VOCABULARY;
            }
        }
        Argmax best[MAX_OUTPUTS];
        passes += kernel_run(model, steps, sharing, tokens, best);
        for (int output = 0; output < outputs; output++) {
            uint8_t mask[VOCABULARY / 8];
            for (size_t byte = 0; byte < sizeof mask; byte++) mask[byte] = rand() & rand();
            TopK tops[2];
            if (!kernel_top_k(model, output, mask, tops) || !(best[output].probability > 0)) return 3;
        }
    }
    kernel_close(model);
    for (int sequence = 0; sequence < SEQUENCES; sequence++)
        for (int page = 0; page < steps[sequence].page_count; page++) free(pages[sequence][page].heads);
    printf("%d passes\n", passes);
}
