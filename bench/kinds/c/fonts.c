// The peers for fonts. They draw without hints, keep each picture, and return its texels.

#include <ft2build.h>
#include FT_FREETYPE_H
#include FT_MODULE_H
#include <fcntl.h>
#include <hb.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>

// As far from the edge as Sutler's distances reach at 48 texels to the em.
enum { SPREAD = 3 };

// FreeType maps the file.
void *open_freetype(const char *path) {
    FT_Library library;
    FT_Face face;
    if (FT_Init_FreeType(&library) || FT_New_Face(library, path, 0, &face)) abort();
    FT_Property_Set(library, "bsdf", "spread", &(FT_Int){SPREAD});
    return face;
}

size_t draw_freetype(void *font, unsigned character, unsigned size, bool distances) {
    FT_Face face = font;
    if (face->size->metrics.x_ppem != size) FT_Set_Pixel_Sizes(face, size, size);
    if (FT_Load_Char(face, character, FT_LOAD_RENDER | FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP)) abort();
    // From the bitmap, which is the faster of its two ways.
    if (distances) FT_Render_Glyph(face->glyph, FT_RENDER_MODE_SDF);
    FT_Bitmap *bitmap = &face->glyph->bitmap;
    size_t texels = bitmap->width * bitmap->rows;
    void *volatile kept = memcpy(malloc(texels), bitmap->buffer, texels);
    return texels;
}

void *open_stb_truetype(const char *path) {
    int file = open(path, O_RDONLY);
    unsigned char *bytes = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    stbtt_fontinfo *font = calloc(1, sizeof *font);
    if (!stbtt_InitFont(font, bytes, stbtt_GetFontOffsetForIndex(bytes, 0))) abort();
    return font;
}

size_t draw_stb_truetype(void *font, unsigned character, unsigned size, bool distances) {
    float scale = stbtt_ScaleForMappingEmToPixels(font, size);
    int width = 0, height = 0, x, y;
    void *volatile kept = distances
        ? stbtt_GetCodepointSDF(font, scale, character, SPREAD, 128, 128.0f / SPREAD, &width, &height, &x, &y)
        : stbtt_GetCodepointBitmap(font, scale, scale, character, &width, &height, &x, &y);
    return width * height;
}

void *open_harfbuzz(const char *path) { return hb_font_create(hb_face_create(hb_blob_create_from_file(path), 0)); }

// Returns the count of glyphs.
size_t shape_harfbuzz(void *font, const char *text, size_t len) {
    static hb_buffer_t *buffer;
    if (!buffer) buffer = hb_buffer_create();
    hb_buffer_clear_contents(buffer);
    hb_buffer_add_utf8(buffer, text, len, 0, len);
    hb_buffer_guess_segment_properties(buffer);
    hb_shape(font, buffer, NULL, 0);
    return hb_buffer_get_length(buffer);
}
