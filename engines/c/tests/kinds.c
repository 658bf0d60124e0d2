/* The kinds whose data has a struct of its own. */
#include "rig.h"

static sutler_manager manager;

static void a_texture_has_levels_and_sampling_and_converts_to_rgba8(void) {
    sutler_asset texture;
    sutler_image image;
    put_image("assets/a.tga", 4, 2, 0x102030, 0x405060);
    texture = load(manager, "texture", "a.tga{Filter=Pixel;Wrap=Repeat}");
    OK(sutler_read_image(texture, 0, 0, &image, sizeof image));
    CHECK(image.width == 4 && image.height == 2 && image.bytes_per_row == 16 && image.bytes == 32);
    CHECK(image.format == SUTLER_FORMAT_RGBA8 && image.levels == 3 && image.layers == 1);
    CHECK(image.flags == (SUTLER_IMAGE_SRGB | SUTLER_IMAGE_PIXEL_FILTER | SUTLER_IMAGE_REPEAT));
    CHECK(color_at(image.pixels, 0) == 0x102030 && color_at(image.pixels, 7) == 0x405060);
    OK(sutler_read_image(texture, 1, 0, &image, sizeof image));
    CHECK(image.width == 2 && image.height == 1);
    FAILS(sutler_read_image(texture, 3, 0, &image, sizeof image), SUTLER_ERROR_NOT_FOUND, "level 3");
    OK(sutler_asset_release(texture));
}

static void compressed_blocks_come_as_they_are_or_decoded(void) {
    /* A DDS of one block, whose every pixel is the first of its two colours: red. */
    uint32_t dds[34] = {[1] = 124, 0x1007, 4, 4, [19] = 32, 4, [27] = 0x1000, [32] = 0xf800};
    uint8_t pixels[64];
    sutler_asset bitmap;
    sutler_image image;
    memcpy(dds, "DDS ", 4);
    memcpy(dds + 21, "DXT1", 4);
    put("assets/a.dds", dds, sizeof dds);
    bitmap = load(manager, NULL, "a.dds");
    OK(sutler_read_image(bitmap, 0, 0, &image, sizeof image));
    CHECK(image.format == SUTLER_FORMAT_BC1 && image.bytes == 8 && memcmp(image.pixels, dds + 32, 8) == 0);
    FAILS(sutler_copy_rgba8(bitmap, 0, 0, pixels, 63), SUTLER_ERROR_BAD_ARGUMENT, "not 64");
    OK(sutler_copy_rgba8(bitmap, 0, 0, pixels, sizeof pixels));
    CHECK(color_at(pixels, 15) == 0xff0000);
    OK(sutler_asset_release(bitmap));
}

static void sprites_and_frames_lend_their_textures(void) {
    sutler_asset sprite, walk, kept;
    sutler_sprite whole, first, second;
    sutler_image image;
    put_image("assets/sheet.tga", 8, 4, 0x111111, 0x222222);
    put_text("assets/a.anim.xml", "<animations texture='sheet.tga' columns='2'>"
                                  "<animation name='walk' fps='10'/></animations>");
    sprite = load(manager, "sprite", "sheet.tga");
    OK(sutler_read_sprite(sprite, &whole, sizeof whole));
    CHECK(whole.rect.width == 8 && whole.rect.height == 4 && SAME(info_of(whole.texture).kind, "texture"));
    OK(sutler_asset_release(sprite));

    walk = load(manager, NULL, "a.anim.xml");
    OK(sutler_read_frame(walk, NULL, 0, &first, sizeof first));
    OK(sutler_read_frame(walk, "walk", 0.15, &second, sizeof second));
    CHECK(first.frame == 0 && second.frame == 1 && second.rect.x == 4 && second.rect.width == 4);
    CHECK(first.texture.id == second.texture.id);
    FAILS(sutler_read_frame(walk, "run", 0, &second, sizeof second), SUTLER_ERROR_NOT_FOUND, "run");
    FAILS(sutler_read_frame(walk, NULL, -1, &second, sizeof second), SUTLER_ERROR_BAD_ARGUMENT, "seconds");
    FAILS(sutler_asset_release(first.texture), SUTLER_ERROR_BAD_ARGUMENT, "borrowed");
    OK(sutler_asset_clone(first.texture, &kept));
    OK(sutler_asset_release(walk));
    FAILS(sutler_asset_wait(first.texture), SUTLER_ERROR_BAD_HANDLE, "stale");
    OK(sutler_read_image(kept, 0, 0, &image, sizeof image));
    CHECK(color_at(image.pixels, 4) == 0x222222);
    OK(sutler_asset_release(kept));
}

static void a_sound_and_a_looping_stream_give_the_files_samples(void) {
    static int16_t samples[10000], heard[15000];
    sutler_asset sound, music;
    sutler_audio audio;
    sutler_stream stream;
    size_t count;
    make_samples(samples, 10000, 7);
    put_stereo("assets/a.wav", samples, 10000);
    sound = load(manager, "sound", "a.wav");
    OK(sutler_read_audio(sound, &audio, sizeof audio));
    CHECK(audio.frames == 5000 && audio.channels == 2 && audio.sample_rate == 44100);
    CHECK(audio.loop_end == 0 && memcmp(audio.samples, samples, sizeof samples) == 0);
    OK(sutler_asset_release(sound));

    music = load(manager, "music", "a.wav");
    OK(sutler_read_audio(music, &audio, sizeof audio));
    CHECK(audio.frames == 5000 && !audio.samples);
    OK(sutler_open_music(music, SUTLER_LOOP_WHOLE, &stream));
    OK(sutler_stream_read(stream, heard, sizeof heard, &count));
    CHECK(count == sizeof heard && memcmp(heard, samples, sizeof samples) == 0);
    CHECK(memcmp(heard + 10000, samples, 10000) == 0);
    OK(sutler_stream_close(stream));

    OK(sutler_open_music(music, SUTLER_LOOP_OFF, &stream));
    OK(sutler_asset_release(music));
    FAILS(sutler_stream_read(stream, heard, 6, &count), SUTLER_ERROR_BAD_ARGUMENT, "whole frames");
    OK(sutler_stream_seek(stream, -8, SUTLER_SEEK_FROM_END, NULL));
    OK(sutler_stream_read(stream, heard, sizeof heard, &count));
    CHECK(count == 8 && memcmp(heard, samples + 9996, 8) == 0);
    OK(sutler_stream_close(stream));
}

struct drawn {
    int patches, pages, quads;
    uint32_t color;
    sutler_quad last;
};

static void note_patch(void *user, const sutler_patch *patch) {
    struct drawn *drawn = user;
    drawn->patches++;
    drawn->pages += patch->starts_page != 0;
    drawn->color = color_at(patch->pixels, patch->rect.width * patch->rect.height - 1);
}

static void note_quad(void *user, const sutler_quad *quad) {
    struct drawn *drawn = user;
    drawn->quads++;
    drawn->last = *quad;
}

static struct drawn draw(sutler_asset font, const char *text) {
    struct drawn drawn = {0};
    OK(sutler_draw_text(font, text, note_patch, note_quad, &drawn));
    return drawn;
}

static void a_font_gives_each_glyph_to_each_handle_once(void) {
    sutler_asset font = load(manager, "font", "default@20"), other;
    struct drawn first = draw(font, "a b"), second = draw(font, "abc");
    sutler_text_size size;
    CHECK(first.patches == 2 && first.pages == 1 && first.quads == 2);
    CHECK(second.patches == 1 && second.pages == 0 && second.quads == 3);
    OK(sutler_asset_clone(font, &other));
    CHECK(draw(other, "").patches == 3);
    OK(sutler_measure_text(font, "a\nb", &size, sizeof size));
    CHECK(size.width > 0 && size.height == 2 * size.line_height && size.ascent > size.descent);
    OK(sutler_asset_release(font));
    OK(sutler_asset_release(other));
}

static void a_bmfonts_page_comes_as_a_patch_and_again_when_it_changes(void) {
    sutler_asset font;
    struct drawn drawn;
    put_image("assets/page.tga", 16, 8, 0, 0x123456);
    put_text("assets/a.fnt", "info face=\"A\" size=8\n"
                             "common lineHeight=8 base=7 scaleW=16 scaleH=8 pages=1\n"
                             "page id=0 file=\"page.tga\"\n"
                             "char id=65 x=8 y=1 width=5 height=6 xoffset=0 yoffset=2 xadvance=7 page=0\n");
    font = load(manager, NULL, "a.fnt");
    drawn = draw(font, "AA");
    CHECK(drawn.pages == 1 && drawn.color == 0x123456 && drawn.last.ink == SUTLER_INK_COLOR);
    CHECK(drawn.last.x == 7 && drawn.last.y == 2 && drawn.last.width == 5 && drawn.last.rect.x == 8);
    CHECK(draw(font, "A").patches == 0);
    put_image("assets/page.tga", 16, 8, 0, 0x654321);
    OK(sutler_reload_changed(manager));
    CHECK(draw(font, "A").color == 0x654321);
    OK(sutler_asset_release(font));
}

static void a_scene_and_its_geometry_give_their_arrays(void) {
    const char *kinds[] = {"scene", "geometry"};
    put_text("assets/a.obj", "v 0 0 0\nv 2 0 0\nv 0 3 0\nf 1 2 3\n");
    for (int place = 0; place < 2; place++) {
        sutler_asset asset = load(manager, kinds[place], "a.obj");
        sutler_geometry it;
        OK(sutler_read_geometry(asset, 0, 0, &it, sizeof it));
        CHECK(it.topology == SUTLER_TOPOLOGY_TRIANGLES && it.index_count == 3 && it.vertex_count == 3);
        CHECK(it.positions[3 * it.indices[1]] == 2 && it.positions[3 * it.indices[2] + 1] == 3);
        CHECK(it.normals[2] == 1 && !it.uvs && !it.joints);
        FAILS(sutler_read_geometry(asset, 0, 1, &it, sizeof it), SUTLER_ERROR_NOT_FOUND, "primitive 1");
        OK(sutler_asset_release(asset));
    }
}

static void a_quantized_mesh_gives_its_buffers_as_they_are(void) {
    sutler_asset asset;
    sutler_attribute indices, positions, normals;
    const uint16_t *top;
    float height;
    put_text("assets/a.obj", "v 0 0 0\nv 2 0 0\nv 0 3 0\nf 1 2 3\n");
    asset = load(manager, "scene", "a.obj{Vertices=quantized interleaved}");
    OK(sutler_read_attribute(asset, 0, 0, 0, SUTLER_ATTRIBUTE_INDEX, &indices, sizeof indices));
    OK(sutler_read_attribute(asset, 0, 0, 0, SUTLER_ATTRIBUTE_POSITION, &positions, sizeof positions));
    OK(sutler_read_attribute(asset, 0, 9, 0, SUTLER_ATTRIBUTE_NORMAL, &normals, sizeof normals));
    CHECK(indices.format == SUTLER_VERTEX_UINT16 && indices.count == 3);
    CHECK(positions.format == SUTLER_VERTEX_UNORM16 && positions.lanes == 4 && positions.stride == 12);
    CHECK(normals.format == SUTLER_VERTEX_SNORM8 && normals.buffer == positions.buffer && normals.offset == 8);
    top = (const uint16_t *)positions.buffer + 6 * ((const uint16_t *)indices.buffer)[2];
    height = (float)top[1] / 65535 * positions.scale[1] + positions.bias[1];
    CHECK(height > 2.9999f && height < 3.0001f);
    FAILS(sutler_read_attribute(asset, 0, 0, 0, SUTLER_ATTRIBUTE_UV, &normals, sizeof normals),
          SUTLER_ERROR_NOT_FOUND, "attribute 7");
    OK(sutler_asset_release(asset));
}

static void a_shader_has_its_includes(void) {
    sutler_asset shader;
    sutler_value stage;
    const void *source;
    size_t count;
    char text[256];
    put_text("assets/a.frag", "#include \"b.glsl\"\n");
    put_text("assets/b.glsl", "void main() {}\n");
    shader = load(manager, "shader", "a.frag");
    OK(sutler_read_bytes(shader, &source, &count));
    snprintf(text, sizeof text, "%.*s", (int)count, (const char *)source);
    OK(sutler_find_value(shader, 0, "stage", &stage, sizeof stage));
    CHECK(strstr(text, "void main") && SAME(stage.string, "fragment"));
    OK(sutler_asset_release(shader));
}

int main(void) {
    RUN_STARTED(a_texture_has_levels_and_sampling_and_converts_to_rgba8);
    RUN_STARTED(compressed_blocks_come_as_they_are_or_decoded);
    RUN_STARTED(sprites_and_frames_lend_their_textures);
    RUN_STARTED(a_sound_and_a_looping_stream_give_the_files_samples);
    RUN_STARTED(a_font_gives_each_glyph_to_each_handle_once);
    RUN_STARTED(a_bmfonts_page_comes_as_a_patch_and_again_when_it_changes);
    RUN_STARTED(a_scene_and_its_geometry_give_their_arrays);
    RUN_STARTED(a_quantized_mesh_gives_its_buffers_as_they_are);
    RUN_STARTED(a_shader_has_its_includes);
    return 0;
}
