/* Draws white text with SDL's renderer. Distance fields would need a shader, which that lacks. */
#ifndef LETTERING_H
#define LETTERING_H

#include <SDL.h>
#include <stdbool.h>
#include <sutler.h>

/* The most that any font has. */
enum { LETTERING_PAGES = 256 };

struct lettering {
    sutler_asset font;
    SDL_Renderer *renderer;
    SDL_Texture *pages[LETTERING_PAGES];
};

bool lettering_draw(struct lettering *lettering, const char *text, float x, float y);

#endif
