/* The kinds that are trees of values. */
#include "rig.h"

static sutler_manager manager;

static sutler_value at(sutler_asset asset, const char *path) {
    sutler_value value;
    OK(sutler_find_value(asset, 0, path, &value, sizeof value));
    return value;
}

/* JSON is easier to read here with ' for ". */
static void put_json(const char *path, const char *text) {
    char *json = strdup(text), *quote;
    CHECK(json);
    while ((quote = strchr(json, '\''))) *quote = '"';
    put_text(path, json);
    free(json);
}

static void data_is_found_by_path_or_walked_and_follows_reloads(void) {
    sutler_asset data;
    sutler_value value;
    put_text("assets/a.toml", "big = 9007199254740993\nboss = true\n"
                              "[ship]\nname = 'Tern'\nsize = [2, 0.5]\n");
    data = load(manager, NULL, "a.toml");
    CHECK(at(data, "").type == SUTLER_VALUE_MAP && at(data, "").count == 3);
    CHECK(at(data, "big").integer == 9007199254740993);
    CHECK(at(data, "boss").type == SUTLER_VALUE_BOOL && at(data, "boss").integer == 1);
    CHECK(at(data, "ship/size/1").number == 0.5 && at(data, "ship/size").numbers[1] == 0.5);
    OK(sutler_child_value(data, at(data, "ship").node, 0, &value, sizeof value));
    CHECK(SAME(value.name, "name") && SAME(value.string, "Tern") && value.count == 4);
    OK(sutler_find_value(data, at(data, "ship").node, "size", &value, sizeof value));
    CHECK(value.type == SUTLER_VALUE_LIST && value.count == 2);
    FAILS(sutler_child_value(data, value.node, 2, &value, sizeof value), SUTLER_ERROR_NOT_FOUND, "child 2");
    FAILS(sutler_find_value(data, 0, "ship/crew", &value, sizeof value), SUTLER_ERROR_NOT_FOUND, "crew");
    FAILS(sutler_find_value(data, 99, "", &value, sizeof value), SUTLER_ERROR_BAD_ARGUMENT, "99");

    put_text("assets/a.toml", "boss = false");
    OK(sutler_reload_changed(manager));
    CHECK(at(data, "boss").integer == 0);
    OK(sutler_asset_release(data));
}

static void xml_has_names_attributes_and_text(void) {
    sutler_asset xml;
    put_text("assets/a.xml", "<level><enemy x='3'>Crab</enemy></level>");
    xml = load(manager, NULL, "a.xml");
    CHECK(SAME(at(xml, "name").string, "level") && SAME(at(xml, "children/0/text").string, "Crab"));
    CHECK(SAME(at(xml, "children/0/attributes/x").string, "3"));
    OK(sutler_asset_release(xml));
}

static void components_and_animations_name_the_assets_that_they_hold(void) {
    sutler_asset lamp, animation;
    put_image("assets/sheet.tga", 8, 4, 0, 0);
    put_text("assets/a.anim.xml", "<animations texture='sheet.tga' columns='2'>"
                                  "<animation name='glow' fps='4' events=';spark'/></animations>");
    put_text("assets/a.component.xml", "<component name='Lamp'><node kind='Sprite' zIndex='-2'>"
                                       "<node name='Bulb' y='5' animations='a.anim.xml'/></node></component>");
    lamp = load(manager, NULL, "a.component.xml");
    CHECK(at(lamp, "root/z_index").integer == -2 && at(lamp, "root/texture").type == SUTLER_VALUE_NULL);
    CHECK(at(lamp, "root/children/0/position").numbers[1] == 5);
    OK(sutler_request(manager, "animation", at(lamp, "root/children/0/animations").string,
                      SUTLER_PRIORITY_NORMAL, &animation));
    CHECK(SAME(at(animation, "clips/0/name").string, "glow"));
    CHECK(at(animation, "clips/0/duration").number == 0.5);
    CHECK(SAME(at(animation, "frames/1/events/0").string, "spark"));
    OK(sutler_asset_release(animation));
    OK(sutler_asset_release(lamp));
}

static void an_ldtk_project_leads_to_its_levels_and_their_tiles(void) {
    const double tile[] = {8, 0, 0, 8, 5, 0, 1, 1};
    sutler_asset project, level;
    put_image("assets/tiles.tga", 16, 16, 0, 0);
    put_json("assets/a.ldtk",
             "{'defs':{'tilesets':[{'uid':7,'identifier':'Rock','relPath':'tiles.tga','tileGridSize':8,"
             "'customData':[{'tileId':5,'data':'hot'}]}]},"
             "'worlds':[{'identifier':'Over','worldLayout':'Free','levels':[{'identifier':'Cave',"
             "'iid':'c','uid':1,'worldX':0,'worldY':0,'pxWid':16,'pxHei':8,'__bgColor':'#000080',"
             "'__neighbours':[],'fieldInstances':[{'__identifier':'depth','__type':'Int','__value':4}],"
             "'layerInstances':[{'__identifier':'Walls','__cWid':2,'__cHei':1,'__gridSize':8,"
             "'__opacity':1,'__pxTotalOffsetX':0,'__pxTotalOffsetY':0,'__tilesetDefUid':7,"
             "'intGridCsv':[0,3],'autoLayerTiles':[{'px':[8,0],'src':[0,8],'f':2,'t':5}],'gridTiles':[],"
             "'entityInstances':[{'__identifier':'Door','iid':'d','__pivot':[0,0],'px':[4,8],"
             "'width':2,'height':2,'fieldInstances':[]}]}]}]}]}");
    project = load(manager, NULL, "a.ldtk");
    CHECK(SAME(at(project, "tilesets/0/custom_data/5").string, "hot"));
    level = load(manager, "ldtk_level", at(project, "worlds/0/levels/0/key").string);
    CHECK(at(level, "fields/depth").integer == 4 && at(level, "layers/0/values").numbers[1] == 3);
    CHECK(memcmp(at(level, "layers/0/tiles/0").numbers, tile, sizeof tile) == 0);
    CHECK(SAME(at(level, "layers/0/tileset/texture").string, "tiles.tga"));
    CHECK(SAME(at(level, "layers/0/entities/0/name").string, "Door"));
    OK(sutler_asset_release(level));
    OK(sutler_asset_release(project));
}

static void a_scene_has_nodes_and_materials_and_can_be_posed(void) {
    const float keys[] = {0, 2, /* then the translation at each */ 0, 0, 0, 8, 0, 0};
    float matrix[16];
    sutler_asset scene;
    put("assets/keys.bin", keys, sizeof keys);
    put_image("assets/wood.tga", 2, 2, 0, 0);
    put_json("assets/a.gltf",
             "{'asset':{'version':'2.0'},'scenes':[{'nodes':[0]}],"
             "'nodes':[{'name':'Eye','translation':[1,2,3],'camera':0}],"
             "'cameras':[{'type':'perspective','perspective':{'yfov':0.5,'znear':1}}],"
             "'images':[{'uri':'wood.tga'}],'textures':[{'source':0}],"
             "'materials':[{'alphaMode':'MASK','extensions':{'KHR_materials_sheen':{'sheenRoughnessFactor':0.5}},"
             "'pbrMetallicRoughness':{'baseColorTexture':{'index':0}}}],"
             "'buffers':[{'uri':'keys.bin','byteLength':32}],'bufferViews':[{'buffer':0,'byteLength':32}],"
             "'accessors':[{'bufferView':0,'componentType':5126,'count':2,'type':'SCALAR'},"
             "{'bufferView':0,'byteOffset':8,'componentType':5126,'count':2,'type':'VEC3'}],"
             "'animations':[{'samplers':[{'input':0,'output':1}],"
             "'channels':[{'sampler':0,'target':{'node':0,'path':'translation'}},"
             "{'sampler':0,'target':{'path':'pointer','extensions':"
             "{'KHR_animation_pointer':{'pointer':'/materials/0/emissiveFactor'}}}}]}]}");
    scene = load(manager, NULL, "a.gltf");
    CHECK(at(scene, "nodes").count == 1 && at(scene, "nodes/0/matrix").numbers[13] == 2);
    CHECK(SAME(at(scene, "cameras/0/projection").string, "perspective"));
    CHECK(SAME(at(scene, "materials/0/alpha").string, "mask"));
    CHECK(SAME(at(scene, "materials/0/maps/color/texture").string, "wood.tga"));
    CHECK(at(scene, "materials/0/sheen/roughness").number == 0.5);
    CHECK(SAME(at(scene, "clips/0/pointers/0/parameter").string, "emissive"));
    CHECK(at(scene, "clips/0/pointers/0/values").numbers[3] == 8);
    CHECK(at(scene, "clips/0/duration").number == 2);
    OK(sutler_pose(scene, -1, 0, matrix, 16));
    CHECK(matrix[12] == 1 && matrix[14] == 3);
    OK(sutler_pose(scene, 0, 0.5f, matrix, 16));
    CHECK(matrix[12] == 2 && matrix[14] == 0);
    FAILS(sutler_pose(scene, 1, 0, matrix, 16), SUTLER_ERROR_NOT_FOUND, "clip 1");
    FAILS(sutler_pose(scene, 0, 0, matrix, 15), SUTLER_ERROR_BAD_ARGUMENT, "not 16");
    OK(sutler_asset_release(scene));
}

int main(void) {
    RUN_STARTED(data_is_found_by_path_or_walked_and_follows_reloads);
    RUN_STARTED(xml_has_names_attributes_and_text);
    RUN_STARTED(components_and_animations_name_the_assets_that_they_hold);
    RUN_STARTED(an_ldtk_project_leads_to_its_levels_and_their_tiles);
    RUN_STARTED(a_scene_has_nodes_and_materials_and_can_be_posed);
    return 0;
}
