#include "tests/support/cascades.h"

#include "base/file.h"
#include "host/cascade/cascade.h"
#include "tests/support/fixtures.h"

const char *const stock_names[STOCK_CASCADES] = {"eye",
                                                 "eye_tree_eyeglasses",
                                                 "frontalcatface",
                                                 "frontalcatface_extended",
                                                 "frontalface_alt",
                                                 "frontalface_alt2",
                                                 "frontalface_alt_tree",
                                                 "frontalface_default",
                                                 "fullbody",
                                                 "lefteye_2splits",
                                                 "licence_plate_rus_16stages",
                                                 "lowerbody",
                                                 "profileface",
                                                 "righteye_2splits",
                                                 "russian_plate_number",
                                                 "smile",
                                                 "upperbody",
                                                 "lbpcascade_frontalcatface",
                                                 "lbpcascade_frontalface",
                                                 "lbpcascade_frontalface_improved",
                                                 "lbpcascade_profileface",
                                                 "lbpcascade_silverware"};

const char *installed_cascade(const char *name) {
    static char path[PATH_MAX];
    EXPECT_OK(rf_cascade_find(name, path));
    return path;
}

const char *cut_cascade(const char *name, int stages) {
    rf_bytes file = {};
    EXPECT_OK(rf_read_file(installed_cascade(name), INT_MAX, &file));
    char *end = strstr(file.items, "<stages>");
    for (int depth = 0; stages > 0; end++) {
        depth += strncmp(end, "<_>", 3) == 0;
        if (strncmp(end, "</_>", 4) == 0 && --depth == 0 && --stages == 0)
            end += 3;
    }
    const char *rest = strstr(end, "</stages>");
    memmove(end, rest, strlen(rest) + 1);
    write_text("cut.xml", file.items);
    free(file.items);
    return "cut.xml";
}

static double random_real(double size) {
    return size * random_between(-1000000, 1000000) / 1000000;
}

/* A rectangle against a part of it, weighted so that flat areas give about 0. */
static void write_haar_feature(FILE *out, const cascade_recipe *recipe) {
    const rafter_size window = recipe->window;
    const bool tilted = recipe->tilted && random_between(0, 1);
    const int side = RF_MIN(window.width, window.height);
    const int w = random_between(2, tilted ? side - 1 : window.width);
    const int h = random_between(1, tilted ? side - w : window.height);
    const int x = random_between(tilted ? h : 0, window.width - w);
    const int y = random_between(0, window.height - h - (tilted ? w : 0));
    const int parts = random_between(1, 2);
    const int part = random_between(1, w / 2);
    const double unit = recipe->fractional_weights ? 0.137 : 1;
    fprintf(out, "<rects><_>%d %d %d %d %.9f</_>", x, y, w, h, -unit * parts * part);
    for (int i = 0; i < parts; i++) {
        const int along = random_between(0, w - part);
        fprintf(out, "<_>%d %d %d %d %.9f</_>", x + along, y + (tilted ? along : 0), part, h,
                unit * w);
    }
    fprintf(out, "</rects><tilted>%d</tilted>\n", tilted);
}

static void write_lbp_feature(FILE *out, rafter_size window) {
    const int w = random_between(1, window.width / 3);
    const int h = random_between(1, window.height / 3);
    const int x = random_between(0, window.width - 3 * w);
    fprintf(out, "<rect>%d %d %d %d</rect>\n", x, random_between(0, window.height - 3 * h), w, h);
}

constexpr int MOST_NODES = 8;
constexpr int FEATURES = 64;

/* Each node hangs on a free branch of an earlier one; the other branches are numbered leaves. */
static void grow_tree(int children[][2], int count) {
    memset(children, 0, sizeof children[0] * (size_t)count);
    for (int node = 1; node < count;) {
        const int parent = random_between(0, node - 1);
        int *branch = &children[parent][random_between(0, 1)];
        if (*branch == 0)
            *branch = node++;
    }
    for (int i = 0, leaf = 0; i < 2 * count; i++)
        if (children[i / 2][i % 2] == 0)
            children[i / 2][i % 2] = -leaf++;
}

static double random_leaf(int index) {
    return (index % 2 ? 1 : -1) * (0.7 + random_real(0.3));
}

static void write_old_tree(FILE *out, const cascade_recipe *recipe, int children[][2], int count) {
    for (int i = 0; i < count; i++) {
        fputs("<_><feature>", out);
        write_haar_feature(out, recipe);
        fprintf(out, "</feature><threshold>%.9f</threshold>", random_real(0.01));
        for (int side = 0; side < 2; side++) {
            const char *name = side ? "right" : "left";
            if (children[i][side] > 0)
                fprintf(out, "<%s_node>%d</%s_node>", name, children[i][side], name);
            else
                fprintf(out, "<%s_val>%.9f</%s_val>", name, random_leaf(children[i][side]), name);
        }
        fputs("</_>\n", out);
    }
}

static void write_new_tree(FILE *out, const cascade_recipe *recipe, int children[][2], int count) {
    fputs("<internalNodes>", out);
    for (int i = 0; i < count; i++) {
        fprintf(out, " %d %d %d", children[i][0], children[i][1], random_between(0, FEATURES - 1));
        for (int word = 0; recipe->lbp && word < 8; word++) {
            const int high = random_between(-32768, 32767);
            fprintf(out, " %d", high * 65536 + random_between(0, 65535));
        }
        if (!recipe->lbp)
            fprintf(out, " %.9f", random_real(0.01));
    }
    fputs("</internalNodes><leafValues>", out);
    for (int i = 0; i <= count; i++)
        fprintf(out, " %.9f", random_leaf(i));
    fputs("</leafValues>\n", out);
}

static void write_stage(FILE *out, const cascade_recipe *recipe, int index) {
    const bool old = recipe->old_format;
    fputs(old ? "<_><stage_threshold>-1.2</stage_threshold><trees>\n"
              : "<_><stageThreshold>-1.2</stageThreshold><weakClassifiers>\n",
          out);
    for (int tree = 0; tree < 3 + 2 * index; tree++) {
        int children[MOST_NODES][2];
        const int count = random_between(1, recipe->most_nodes);
        grow_tree(children, count);
        fputs("<_>", out);
        (old ? write_old_tree : write_new_tree)(out, recipe, children, count);
        fputs("</_>", out);
    }
    fputs(old ? "</trees></_>\n" : "</weakClassifiers></_>\n", out);
}

const char *random_cascade(cascade_recipe recipe) {
    FILE *out = fopen("random.xml", "w");
    ck_assert_ptr_nonnull(out);
    fputs("<?xml version=\"1.0\"?>\n<opencv_storage>\n", out);
    if (recipe.old_format)
        fprintf(out, "<cascade type_id=\"opencv-haar-classifier\"><size>%d %d</size>\n",
                recipe.window.width, recipe.window.height);
    else
        fprintf(out,
                "<cascade><stageType>BOOST</stageType><featureType>%s</featureType>\n"
                "<width>%d</width><height>%d</height>\n"
                "<featureParams><maxCatCount>%d</maxCatCount></featureParams>\n",
                recipe.lbp ? "LBP" : "HAAR", recipe.window.width, recipe.window.height,
                recipe.lbp ? 256 : 0);
    fputs("<stages>\n", out);
    for (int i = 0; i < recipe.stages; i++)
        write_stage(out, &recipe, i);
    fputs(recipe.old_format ? "</stages>\n" : "</stages>\n<features>\n", out);
    for (int i = 0; !recipe.old_format && i < FEATURES; i++) {
        fputs("<_>", out);
        if (recipe.lbp)
            write_lbp_feature(out, recipe.window);
        else
            write_haar_feature(out, &recipe);
        fputs("</_>", out);
    }
    fprintf(out, "%s</cascade>\n</opencv_storage>\n", recipe.old_format ? "" : "</features>");
    fclose(out);
    return "random.xml";
}
