/* Shows an image with a caption, and plays a sound. Save any of their files to see it change. */
#include <stdio.h>

#include "show.h"

static void print_log(void *user, uint32_t level, const char *message) {
    (void)user;
    fprintf(stderr, "%s: %s\n", level == SUTLER_LOG_ERROR ? "error" : "warning", message);
}

static bool run(struct show *show) {
    for (;;) {
        SDL_Event event;
        while (SDL_PollEvent(&event)) {
            if (event.type == SDL_QUIT) return true;
            if (event.type == SDL_KEYDOWN && !show_play(show)) return false;
        }
        if (!show_draw(show)) return false;
        SDL_RenderPresent(show->renderer);
        SDL_Delay(10);
    }
}

int main(int argc, char **argv) {
    struct show show;
    bool ok;
    if (argc != 5) {
        fprintf(stderr, "usage: %s FOLDER_OR_PACK IMAGE SOUND TEXT\n", argv[0]);
        return 2;
    }
    sutler_set_log(print_log, NULL);
    ok = show_open(&show, argv[1], argv[2], argv[3], argv[4]) && run(&show);
    if (!ok) fprintf(stderr, "error: %s\n", SDL_GetError());
    show_close(&show);
    return ok ? 0 : 1;
}
