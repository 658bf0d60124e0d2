#include "lettering.h"

struct pen {
    struct lettering *lettering;
    float x, y;
    bool ok;
};

static SDL_Rect to_sdl(sutler_rect rect) {
    return (SDL_Rect){rect.x, rect.y, (int)rect.width, (int)rect.height};
}

static void upload(void *user, const sutler_patch *patch) {
    struct pen *pen = user;
    SDL_Texture **page = &pen->lettering->pages[patch->page];
    SDL_Rect rect = to_sdl(patch->rect);
    if (patch->starts_page) {
        if (*page) SDL_DestroyTexture(*page);
        *page = SDL_CreateTexture(pen->lettering->renderer, SDL_PIXELFORMAT_RGBA32,
                                  SDL_TEXTUREACCESS_STATIC, (int)patch->page_width,
                                  (int)patch->page_height);
        SDL_SetTextureBlendMode(*page, SDL_BLENDMODE_BLEND);
    }
    if (SDL_UpdateTexture(*page, &rect, patch->pixels, rect.w * 4) != 0) pen->ok = false;
}

static void draw(void *user, const sutler_quad *quad) {
    struct pen *pen = user;
    SDL_Rect from = to_sdl(quad->rect);
    SDL_FRect to = {pen->x + quad->x, pen->y + quad->y, quad->width, quad->height};
    if (SDL_RenderCopyF(pen->lettering->renderer, pen->lettering->pages[quad->page], &from, &to) != 0)
        pen->ok = false;
}

bool lettering_draw(struct lettering *lettering, const char *text, float x, float y) {
    struct pen pen = {lettering, x, y, true};
    if (sutler_draw_text(lettering->font, text, upload, draw, &pen) != SUTLER_OK) {
        SDL_SetError("%s", sutler_error_message());
        return false;
    }
    return pen.ok;
}
