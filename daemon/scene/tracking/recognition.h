/* What the network has said about one track. All zero is nothing, and stays so without a model. */
#pragma once

#include "daemon/scene/looks.h"

struct recognition {
    /* The last look that showed it */
    uint32_t ticket; /* 0 if there was none */
    bool waiting, looked_as_candidate;
    double looked_s;
    struct box looked_box; /* the track's, then */
    unsigned looks;        /* that were aimed at it */

    /* The answers */
    bool checked;             /* a look at it as an object has been answered */
    int misses;               /* answers in a row without it */
    int doubts;               /* answers that left its class unsure */
    float votes[CLASS_COUNT]; /* sums of squared confidences */
    float body_votes;         /* the same for people and animals, however faint, that held it */
    struct finding name;      /* the best of the class with the most votes */
    double found_s;
    float found_size;
    float points; /* its term of the score */

    /* Its box */
    bool outlined;     /* a finding has given it, or agreed with it */
    double vouched_s;  /* when a finding, or a blob that fits, last bore it out */
    struct box blob;   /* its detection in this frame; empty if it has none to itself */
    int confirmations; /* findings in a row that corrected little or nothing */
    float blob_fit;    /* the mean overlap of that with its findings */
    /* Blobs that the network agrees with are more exact than its boxes, and come in every frame. */
    bool follows_blobs;

    /* A vehicle that was found among moving ones, and has not moved yet. It is shown, but it is no
     * motion, no rule counts it, and it takes no blob or point from what passes it. */
    bool standing;
    struct point stood; /* its centre, when it was first found */
};
