/* A window with an image and a caption, and a sound. A failure is explained by SDL_GetError. */
#ifndef SHOW_H
#define SHOW_H

#include "lettering.h"

enum { SHOW_WIDTH = 320, SHOW_HEIGHT = 320, SHOW_IMAGE_SIDE = 256 };
enum { SHOW_SAMPLE_RATE = 44100, SHOW_CHANNELS = 2 };

struct show {
    sutler_manager manager;
    sutler_asset image, sound, caption;
    struct lettering lettering;
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    SDL_AudioDeviceID speaker;
    /* The revisions that were last uploaded and played, or -1. */
    int64_t uploaded, played;
};

/* Close it even if this fails. */
bool show_open(struct show *show, const char *source, const char *image, const char *sound,
               const char *caption);
/* Draws what has loaded so far, and plays the sound once it has loaded or changed. */
bool show_draw(struct show *show);
bool show_play(struct show *show);
void show_close(struct show *show);

#endif
