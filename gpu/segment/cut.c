#include "gpu/segment/cut.h"

#include <stdlib.h>
#include <sys/param.h>

enum tree {
    TREE_NONE,
    TREE_SOURCE,
    TREE_SINK,
};

/* Values of `parent` other than a link. */
enum {
    PARENT_TERMINAL = CUT_DEGREE,
    PARENT_LOST,
};

enum {
    NOT_QUEUED = -2
};

struct cut_search {
    struct cut_node *nodes;
    int first_active, last_active, first_orphan;
    int32_t round;
};

/* What can still flow along a link, away from the root in the source's tree and toward it in the
 * sink's, if `node` is the parent. */
static int32_t *residual(struct cut_node *nodes, struct cut_node *node, int link, enum tree tree)
{
    return tree == TREE_SOURCE ? &node->capacity[link]
                               : &nodes[node->neighbour[link]].capacity[link ^ 1];
}

static void activate(struct cut_search *search, int index)
{
    if (search->nodes[index].next_active != NOT_QUEUED)
        return;
    search->nodes[index].next_active = CUT_NO_NODE;
    if (search->first_active == CUT_NO_NODE)
        search->first_active = index;
    else
        search->nodes[search->last_active].next_active = index;
    search->last_active = index;
}

static void orphan(struct cut_search *search, struct cut_node *node)
{
    node->parent = PARENT_LOST;
    node->next_orphan = search->first_orphan;
    search->first_orphan = (int)(node - search->nodes);
}

static void attach(struct cut_node *child, int link, const struct cut_node *parent)
{
    child->tree = parent->tree;
    child->parent = (uint8_t)link;
    child->checked_at = parent->checked_at;
    child->depth = parent->depth + 1;
}

/* Takes in the free neighbours. Returns a link to the other tree, or -1. */
static int grow(struct cut_search *search, struct cut_node *node)
{
    for (int link = 0; link < CUT_DEGREE; link++) {
        if (node->neighbour[link] == CUT_NO_NODE ||
            !*residual(search->nodes, node, link, node->tree))
            continue;
        struct cut_node *other = &search->nodes[node->neighbour[link]];
        if (other->tree == TREE_NONE) {
            attach(other, link ^ 1, node);
            activate(search, node->neighbour[link]);
        } else if (other->tree != node->tree) {
            return link;
        } else if (other->checked_at <= node->checked_at && other->depth > node->depth) {
            attach(other, link ^ 1, node);
        }
    }
    return -1;
}

static int32_t narrowest_to_root(struct cut_node *nodes, struct cut_node *node, int32_t flow)
{
    while (node->parent != PARENT_TERMINAL) {
        struct cut_node *parent = &nodes[node->neighbour[node->parent]];
        flow = MIN(flow, *residual(nodes, parent, node->parent ^ 1, node->tree));
        node = parent;
    }
    return MIN(flow, abs(node->preference));
}

static void push_to_root(struct cut_search *search, struct cut_node *node, int32_t flow)
{
    while (node->parent != PARENT_TERMINAL) {
        int link = node->parent;
        struct cut_node *parent = &search->nodes[node->neighbour[link]];
        *residual(search->nodes, node, link, node->tree) += flow;
        if ((*residual(search->nodes, parent, link ^ 1, node->tree) -= flow) == 0)
            orphan(search, node);
        node = parent;
    }
    node->preference += node->tree == TREE_SOURCE ? -flow : flow;
    if (node->preference == 0)
        orphan(search, node);
}

static int32_t augment(struct cut_search *search, struct cut_node *node, int link)
{
    struct cut_node *nodes = search->nodes, *other = &nodes[node->neighbour[link]];
    int32_t *bridge = residual(nodes, node, link, node->tree);
    int32_t flow = narrowest_to_root(nodes, node, narrowest_to_root(nodes, other, *bridge));
    *bridge -= flow;
    *residual(nodes, other, link ^ 1, node->tree) += flow;
    push_to_root(search, node, flow);
    push_to_root(search, other, flow);
    return flow;
}

/* Whether `start` still hangs from its terminal. If so, the depths along the way are renewed. */
static bool is_rooted(struct cut_search *search, struct cut_node *start)
{
    struct cut_node *node = start;
    int32_t depth = 0;
    for (; node->checked_at != search->round; depth++) {
        if (node->parent == PARENT_LOST)
            return false;
        if (node->parent == PARENT_TERMINAL) {
            node->checked_at = search->round;
            node->depth = 1;
            break;
        }
        node = &search->nodes[node->neighbour[node->parent]];
    }
    depth += node->depth;
    for (node = start; node->checked_at != search->round;
         node = &search->nodes[node->neighbour[node->parent]]) {
        node->checked_at = search->round;
        node->depth = depth--;
    }
    return true;
}

static struct cut_node *kin(struct cut_search *search, const struct cut_node *node, int link)
{
    int index = node->neighbour[link];
    return index != CUT_NO_NODE && search->nodes[index].tree == node->tree ? &search->nodes[index]
                                                                           : NULL;
}

static void adopt(struct cut_search *search, struct cut_node *node)
{
    struct cut_node *best = NULL;
    int best_link = 0;
    for (int link = 0; link < CUT_DEGREE; link++) {
        struct cut_node *other = kin(search, node, link);
        if (other && *residual(search->nodes, other, link ^ 1, node->tree) &&
            is_rooted(search, other) && (!best || other->depth < best->depth)) {
            best = other;
            best_link = link;
        }
    }
    if (best) {
        attach(node, best_link, best);
        return;
    }
    for (int link = 0; link < CUT_DEGREE; link++) {
        struct cut_node *other = kin(search, node, link);
        if (other && *residual(search->nodes, other, link ^ 1, node->tree))
            activate(search, node->neighbour[link]);
        if (other && other->parent == (link ^ 1))
            orphan(search, other);
    }
    node->tree = TREE_NONE;
}

int64_t cut_solve(struct cut_node *nodes, int count)
{
    struct cut_search search = {nodes, CUT_NO_NODE, CUT_NO_NODE, CUT_NO_NODE, 0};
    for (int i = 0; i < count; i++) {
        struct cut_node *node = &nodes[i];
        node->tree = node->preference > 0 ? TREE_SOURCE : node->preference ? TREE_SINK : TREE_NONE;
        node->parent = PARENT_TERMINAL;
        node->next_active = NOT_QUEUED;
        node->checked_at = 0;
        node->depth = 1;
        if (node->tree != TREE_NONE)
            activate(&search, i);
    }

    int64_t cost = 0;
    while (search.first_active != CUT_NO_NODE) {
        struct cut_node *node = &nodes[search.first_active];
        int link = node->tree == TREE_NONE ? -1 : grow(&search, node);
        if (link < 0) {
            search.first_active = node->next_active;
            node->next_active = NOT_QUEUED;
            continue;
        }
        search.round++;
        cost += augment(&search, node, link);
        while (search.first_orphan != CUT_NO_NODE) {
            struct cut_node *lost = &nodes[search.first_orphan];
            search.first_orphan = lost->next_orphan;
            adopt(&search, lost);
        }
    }
    return cost;
}

bool cut_selected(const struct cut_node *node)
{
    return node->tree == TREE_SOURCE;
}
