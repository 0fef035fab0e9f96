#include "host/io/xml.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_DEPTH = 32;
constexpr int MAX_ELEMENTS = 1 << 22;

typedef struct builder {
    XML_Parser parser;
    rf_xml *root, *open;
    rf_xml **slot; /* where the next element is linked in */
    size_t text_length;
    int depth, elements;
    const char *complaint;
} builder;

static void stop(builder *b, const char *complaint) {
    b->complaint = complaint;
    XML_StopParser(b->parser, XML_FALSE);
}

static void start_element(void *context, const char *name, const char **attributes) {
    (void)attributes;
    builder *b = context;
    const size_t name_bytes = strlen(name) + 1;
    rf_xml *element = nullptr;
    if (++b->depth > MAX_DEPTH)
        stop(b, "elements are nested more than 32 deep");
    else if (++b->elements > MAX_ELEMENTS)
        stop(b, "more than 4 million elements");
    else if (!(element = malloc(sizeof *element + name_bytes)))
        stop(b, "out of memory");
    if (!element)
        return;
    *element = (rf_xml){.name = memcpy(element + 1, name, name_bytes),
                        .line = (int)XML_GetCurrentLineNumber(b->parser),
                        .parent = b->open};
    *b->slot = b->open = element;
    b->slot = &element->children;
    b->text_length = 0;
}

static void end_element(void *context, const char *name) {
    (void)name;
    builder *b = context;
    if (b->complaint)
        return;
    b->depth--;
    b->slot = &b->open->next;
    b->open = b->open->parent;
}

static void add_text(void *context, const char *text, int length) {
    builder *b = context;
    if (b->complaint || b->open->children)
        return;
    for (; b->text_length == 0 && length > 0 && strchr(" \t\r\n", *text); length--)
        text++;
    if (length == 0)
        return;
    char *grown = realloc(b->open->text, b->text_length + (size_t)length + 1);
    if (!grown) {
        stop(b, "out of memory");
        return;
    }
    b->open->text = grown;
    memcpy(grown + b->text_length, text, (size_t)length);
    b->text_length += (size_t)length;
    grown[b->text_length] = '\0';
}

static void blank(char *from, const char *to) {
    for (; from < to; from++)
        *from = *from == '\n' ? '\n' : ' ';
}

/* OpenCV reads files that XML forbids: with "-----" or Latin-1 in a comment, as licence headers
 * have, or with anything before the declaration. Blanking both keeps the line numbers. */
static void blank_comments(char *text) {
    char *end;
    char *start = strstr(text, "<?xml");
    if (start && (end = strstr(start, "?>")))
        blank(start, end + 2);
    for (end = text; (start = strstr(end, "<!--")) && (end = strstr(start + 4, "-->"));)
        blank(start, end + 3);
}

rafter_status rf_xml_parse(const char *path, rf_bytes *file, rf_xml **root) {
    builder b = {.parser = XML_ParserCreate(nullptr)};
    if (!b.parser)
        return RF_OUT_OF_MEMORY();
    b.slot = &b.root;
    XML_SetUserData(b.parser, &b);
    XML_SetElementHandler(b.parser, start_element, end_element);
    XML_SetCharacterDataHandler(b.parser, add_text);
    blank_comments(file->items);

    rafter_status status = RAFTER_OK;
    XML_Parse(b.parser, file->items, (int)file->count, XML_TRUE);
    if (b.root && !b.open && !b.complaint) { /* the root was closed; what follows is ignored */
        *root = b.root;
    } else {
        const enum XML_Error code = XML_GetErrorCode(b.parser);
        const bool cut_short = code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN;
        const char *cause = b.complaint ? b.complaint
                            : cut_short ? "the file is cut short"
                                        : XML_ErrorString(code);
        status = RF_FAIL(RAFTER_ERROR_FORMAT, "%s:%lu: cannot be read as XML: %s", path,
                         XML_GetCurrentLineNumber(b.parser), cause);
        rf_xml_destroy(b.root);
    }
    XML_ParserFree(b.parser);
    return status;
}

void rf_xml_destroy(rf_xml *root) {
    for (rf_xml *element = root, *next; element; element = next) {
        next = element->next;
        rf_xml_destroy(element->children);
        free(element->text);
        free(element);
    }
}

const rf_xml *rf_xml_child(const rf_xml *parent, const char *name) {
    const rf_xml *child = parent->children;
    while (child && strcmp(child->name, name) != 0)
        child = child->next;
    return child;
}
