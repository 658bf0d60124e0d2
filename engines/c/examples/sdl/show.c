#include "show.h"

static bool succeeded(sutler_result result) {
    if (result != SUTLER_OK) SDL_SetError("%s", sutler_error_message());
    return result == SUTLER_OK;
}

static bool open_devices(struct show *show) {
    SDL_AudioSpec spec = {
        .freq = SHOW_SAMPLE_RATE, .format = AUDIO_S16SYS, .channels = SHOW_CHANNELS, .samples = 512};
    if (SDL_Init(SDL_INIT_VIDEO | SDL_INIT_AUDIO) != 0) return false;
    if (SDL_CreateWindowAndRenderer(SHOW_WIDTH, SHOW_HEIGHT, 0, &show->window, &show->renderer) != 0)
        return false;
    show->lettering.renderer = show->renderer;
    show->speaker = SDL_OpenAudioDevice(NULL, 0, &spec, NULL, 0);
    if (show->speaker) SDL_PauseAudioDevice(show->speaker, 0);
    return show->speaker != 0;
}

bool show_open(struct show *show, const char *source, const char *image, const char *sound,
               const char *caption) {
    sutler_options options = {.watch = 1};
    *show = (struct show){.uploaded = -1, .played = -1};
    return open_devices(show) &&
           succeeded(sutler_create(&options, sizeof options, &show->manager)) &&
           succeeded(sutler_mount(show->manager, source, NULL, 0)) &&
           succeeded(sutler_start(show->manager)) &&
           succeeded(sutler_request(show->manager, "texture", image, SUTLER_PRIORITY_URGENT, &show->image)) &&
           succeeded(sutler_request(show->manager, "text", caption, SUTLER_PRIORITY_HIGH, &show->caption)) &&
           succeeded(sutler_request(show->manager, "sound", sound, SUTLER_PRIORITY_LOW, &show->sound)) &&
           succeeded(sutler_load(show->manager, "font", "default@24", &show->lettering.font));
}

/* SDL's renderer has no compressed formats, so Sutler converts to RGBA8. */
static bool upload(struct show *show, const sutler_image *image) {
    size_t pitch = (size_t)image->width * 4, bytes = pitch * image->height;
    void *pixels = SDL_malloc(bytes);
    bool ok;
    if (show->texture) SDL_DestroyTexture(show->texture);
    show->texture = SDL_CreateTexture(show->renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC,
                                      (int)image->width, (int)image->height);
    ok = show->texture && succeeded(sutler_copy_rgba8(show->image, 0, 0, pixels, bytes)) &&
         SDL_UpdateTexture(show->texture, NULL, pixels, (int)pitch) == 0;
    SDL_free(pixels);
    SDL_SetTextureBlendMode(show->texture, SDL_BLENDMODE_BLEND);
    SDL_SetTextureScaleMode(show->texture, image->flags & SUTLER_IMAGE_PIXEL_FILTER
                                               ? SDL_ScaleModeNearest
                                               : SDL_ScaleModeLinear);
    show->uploaded = image->revision;
    return ok;
}

/* An asset that is pending or has failed is left out. Sutler logs a failure, and loads the asset
 * again when its file is mended. */
static bool draw_image(struct show *show) {
    SDL_Rect place = {0, 0, SHOW_IMAGE_SIDE, SHOW_IMAGE_SIDE};
    sutler_image image;
    if (sutler_read_image(show->image, 0, 0, &image, sizeof image) != SUTLER_OK) return true;
    if (image.revision != show->uploaded && !upload(show, &image)) return false;
    return SDL_RenderCopy(show->renderer, show->texture, NULL, &place) == 0;
}

static bool draw_caption(struct show *show) {
    char line[256];
    const void *text;
    size_t count;
    if (sutler_read_bytes(show->caption, &text, &count) != SUTLER_OK) return true;
    /* A long caption is cut before a character, and never inside one. */
    if (count >= sizeof line) {
        count = sizeof line - 1;
        while ((((const unsigned char *)text)[count] & 0xc0) == 0x80) count--;
    }
    SDL_memcpy(line, text, count);
    line[count] = '\0';
    return lettering_draw(&show->lettering, line, 0, SHOW_IMAGE_SIDE);
}

bool show_play(struct show *show) {
    sutler_audio audio;
    SDL_AudioStream *converter;
    Uint8 chunk[4096];
    int count = 0;
    bool ok;
    if (sutler_read_audio(show->sound, &audio, sizeof audio) != SUTLER_OK) return true;
    show->played = audio.revision;
    converter = SDL_NewAudioStream(AUDIO_S16SYS, (Uint8)audio.channels, (int)audio.sample_rate,
                                   AUDIO_S16SYS, SHOW_CHANNELS, SHOW_SAMPLE_RATE);
    if (!converter) return false;
    ok = SDL_AudioStreamPut(converter, audio.samples,
                            (int)(audio.frames * audio.channels * sizeof *audio.samples)) == 0 &&
         SDL_AudioStreamFlush(converter) == 0;
    /* The device would fill a gap between two chunks with silence. */
    SDL_LockAudioDevice(show->speaker);
    while (ok && (count = SDL_AudioStreamGet(converter, chunk, sizeof chunk)) > 0)
        ok = SDL_QueueAudio(show->speaker, chunk, (Uint32)count) == 0;
    SDL_UnlockAudioDevice(show->speaker);
    SDL_FreeAudioStream(converter);
    return ok && count == 0;
}

bool show_draw(struct show *show) {
    sutler_audio audio;
    if (!succeeded(sutler_update(show->manager))) return false;
    if (sutler_read_audio(show->sound, &audio, sizeof audio) == SUTLER_OK &&
        audio.revision != show->played && !show_play(show))
        return false;
    SDL_SetRenderDrawColor(show->renderer, 0, 0, 0, 255);
    return SDL_RenderClear(show->renderer) == 0 && draw_image(show) && draw_caption(show);
}

void show_close(struct show *show) {
    sutler_asset_release(show->image);
    sutler_asset_release(show->sound);
    sutler_asset_release(show->caption);
    sutler_asset_release(show->lettering.font);
    sutler_destroy(show->manager);
    if (show->speaker) SDL_CloseAudioDevice(show->speaker);
    /* Its textures go with it. */
    if (show->renderer) SDL_DestroyRenderer(show->renderer);
    if (show->window) SDL_DestroyWindow(show->window);
    SDL_Quit();
}
