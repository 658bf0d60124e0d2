/* The SDL program, by the pixels that it draws and the samples that reach its audio device. */
#include "rig.h"
#include "show.h"

enum { SAMPLES = 6000, PIXELS = SHOW_WIDTH * SHOW_HEIGHT };

static struct show show;
static uint8_t screen[PIXELS * 4];

static void draw(void) {
    bool ok = show_draw(&show) &&
              SDL_RenderReadPixels(show.renderer, NULL, SDL_PIXELFORMAT_RGBA32, screen, SHOW_WIDTH * 4) == 0;
    if (!ok) fail(__FILE__, __LINE__, SDL_GetError());
}

static bool shows_image(uint32_t left, uint32_t right) {
    for (size_t place = 0; place < SHOW_WIDTH * SHOW_IMAGE_SIDE; place++) {
        size_t x = place % SHOW_WIDTH;
        uint32_t wanted = x < SHOW_IMAGE_SIDE / 2 ? left : x < SHOW_IMAGE_SIDE ? right : 0;
        if (color_at(screen, place) != wanted) return false;
    }
    return true;
}

/* How many upright strokes cross the middle of the caption's capitals. */
static int strokes(void) {
    const size_t row = (SHOW_IMAGE_SIDE + 13) * SHOW_WIDTH;
    int count = 0;
    for (size_t place = row + 1; place < row + SHOW_WIDTH; place++)
        count += color_at(screen, place) > 0x808080 && color_at(screen, place - 1) <= 0x808080;
    return count;
}

/* Whether the device was given `first`, then `second`, and otherwise silence. */
static bool device_played(const int16_t *first, const int16_t *second) {
    FILE *file = fopen("device.raw", "rb");
    size_t heard = 0;
    int16_t sample;
    bool ok = true;
    CHECK(file);
    while (ok && fread(&sample, sizeof sample, 1, file) == 1) {
        if (sample == 0 && heard % SAMPLES == 0) continue;
        ok = heard < 2 * SAMPLES && sample == (heard < SAMPLES ? first : second)[heard % SAMPLES];
        heard++;
    }
    fclose(file);
    return ok && heard == 2 * SAMPLES;
}

static void saved_files_reach_the_screen_and_the_speaker(void) {
    static int16_t first[SAMPLES], second[SAMPLES];
    make_samples(first, SAMPLES, 7);
    make_samples(second, SAMPLES, 311);
    put_stereo("assets/beep.wav", first, SAMPLES);
    put_image("assets/flag.tga", 8, 8, 0xc02010, 0x1040e0);
    put_text("assets/caption.txt", "I I");
    setenv("SDL_VIDEODRIVER", "dummy", 1);
    setenv("SDL_AUDIODRIVER", "disk", 1);
    setenv("SDL_DISKAUDIOFILE", "device.raw", 1);
    if (!show_open(&show, "assets", "flag.tga{Filter=Pixel}", "beep.wav", "caption.txt"))
        fail(__FILE__, __LINE__, SDL_GetError());
    UNTIL(shows_image(0xc02010, 0x1040e0) && strokes() == 2 && show.played == 0) draw();

    put_image("assets/flag.tga", 16, 4, 0x00ff80, 0xffff00);
    UNTIL(shows_image(0x00ff80, 0xffff00)) draw();
    put_text("assets/caption.txt", "H I H");
    UNTIL(strokes() == 5) draw();
    put_stereo("assets/beep.wav", second, SAMPLES);
    UNTIL(show.played == 1 && SDL_GetQueuedAudioSize(show.speaker) == 0) draw();

    show_close(&show);
    CHECK(device_played(first, second));
}

int main(void) {
    RUN(saved_files_reach_the_screen_and_the_speaker);
    return 0;
}
