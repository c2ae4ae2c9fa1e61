/* Every threshold and weight of the tracker.
 *
 * Units: `size` is the side of the square with the area of a thing's box, `height` is the
 * picture's, and a `cost` or `point` is in the units of the sum that it belongs to. */
#pragma once

// clang-format off

/* X(name, value): the comment gives the unit. */
#define TRACKER_THRESHOLDS(X) \
    /* Points */ \
    X(point_memory_s, 0.5)       /* s: of a point's velocity */ \
    X(point_slack_px, 0.7)       /* pixels by which an agreeing point may differ, */ \
    X(point_slack_share, 0.35)   /* plus this share of their step */ \
    X(growth_slack, 0.05)        /* largest growth in a frame that points are believed */ \
    X(growth_spread_px, 7)       /* pixels: closer points say little of growth */ \
    X(stir_px, 1)                /* pixels that a point must move within its memory to stir, */ \
    X(stir_height, 0.002)        /* or this many heights if that is more */ \
    X(stir_share, 0.25)          /* of a track's points, for it to stir */ \
    /* Joining fragments, at a cost under 1 */ \
    X(join_across, 0.15)         /* roots of their area: a gap to the side that costs 1 */ \
    X(join_down, 0.3)            /* the same for a gap above or below */ \
    X(join_speed, 0.5)           /* such roots a second between velocities that cost 1, */ \
    X(join_speed_share, 0.5)     /* plus this share of the faster one's */ \
    X(join_unknown, 0.3)         /* cost of a fragment without points */ \
    X(join_ghost, 1)             /* cost of a ghost with something else */ \
    X(join_hollow, 1)            /* cost of each further area of the two in their common box, */ \
    X(join_roomy, 2)             /* beyond this many */ \
    X(join_wider, 3)             /* cost of the share of their width that neither has alone */ \
    X(join_abreast, 2)           /* cost of two upright fragments of one height, side by side */ \
    X(join_rivals, 0.5)          /* cost of fragments of two confirmed tracks */ \
    X(join_held, 1.5)            /* cost waived where a track's box holds both */ \
    X(upright, 1.6)              /* height over width of somebody on foot */ \
    /* Splitting groups */ \
    X(split_neck, 1.1)           /* cost of a cut that is no neck; its two boxes add up to 1 */ \
    X(split_share, 0.15)         /* of the foreground: the least on each side */ \
    X(split_figure, 1.5)         /* height over width of each of two people abreast, */ \
    X(split_width, 0.2)          /* and their least width, as a share of the group's height */ \
    X(split_abreast, 0.4)        /* cost waived for those */ \
    X(split_limit, 1.3)          /* cost under which a group is cut */ \
    X(thin_column, 0.3)          /* of a typical column: thinner ones are trimmed off a box */ \
    X(thin_row, 0.25)            /* the same for rows */ \
    /* Dividing a blob among the tracks in it; against 1 for foreground that only one covers */ \
    X(member_overlap, 0.25)      /* of the smaller box, for a track to be in a blob */ \
    X(member_foreground, 0.08)   /* of its box */ \
    X(crowd_colour, 1.2)         /* weight of matching colours */ \
    X(crowd_shared, 0.2)         /* weight of foreground that another covers too */ \
    X(crowd_prediction, 0.4)     /* weight of the squared distance from the prediction */ \
    X(crowd_reach, 0.8)          /* sizes per root of a second: the unit of that distance */ \
    X(crowd_across, 0.2)         /* of that unit: the search's step across, */ \
    X(crowd_down, 0.12)          /* and down */ \
    X(crowd_core, 0.6)           /* of a member's width that it surely fills */ \
    X(crowd_gap, 0.4)            /* sizes: a wider gap at a blob's side is somebody untracked */ \
    X(crowd_pull, 0.5)           /* share of a narrower one that the nearest member closes */ \
    X(refit_s, 0.5)              /* s: memory of a height in a crowd */ \
    X(distinct_share, 0.18)      /* of its box that a member must explain, or it is hidden */ \
    X(part_share, 0.45)          /* of the largest member's box: less may be a part of it */ \
    X(part_speed, 0.5)           /* sizes a second by which a larger part may differ */ \
    /* Assigning */ \
    X(position_noise, 0.25)      /* sizes: the deviation of a detection from the prediction, */ \
    X(position_drift, 0.4)       /* plus sizes for each second without one, */ \
    X(velocity_noise, 0.25)      /* plus this share of the predicted step, */ \
    X(first_step, 2.5)           /* or plus sizes per root of a second without a velocity */ \
    X(unsure_s, 1)               /* s after which a crowd or a step adds no more to it */ \
    X(cost_size, 4)              /* cost of an e-fold difference in width or height */ \
    X(cost_colour, 3)            /* cost of unrelated colours */ \
    X(cost_points, 4)            /* cost waived when all its points lie on the detection */ \
    X(cost_limit, 7)             /* cost from which a detection is not the track's */ \
    X(cost_confirmed, 3)         /* cost waived for a confirmed track, within that limit */ \
    X(brightness_scale, 30)      /* grey levels at which two colours are half alike */ \
    X(hue_scale, 7)              /* levels of chroma, likewise */ \
    X(band_cells, 2)             /* cells from which a band's colour is half known */ \
    X(unknown_colour, 0.3)       /* the difference between colours that have not been seen, */ \
    X(unknown_weight, 0.2)       /* which counts as this many bands */ \
    /* The motion model */ \
    X(point_trust, 0.7)          /* share of a step that is taken from agreeing points */ \
    X(few_points, 2)             /* points that earn half of that trust */ \
    X(velocity_memory_s, 0.3)    /* s */ \
    X(crowd_memory_s, 0.6)       /* s: the same in a crowd */ \
    X(centring, 0.6)             /* share by which a box of the right size is centred */ \
    X(size_memory_s, 0.1)        /* s */ \
    X(size_outlier, 0.2)         /* log ratio of sizes from which a detection's is doubted */ \
    X(width_trust, 0.3)          /* of a width against a height: a walker's width swings */ \
    X(size_doubt_s, 1.5)         /* s: that memory while a size is doubted */ \
    X(size_patience_s, 1)        /* s for which a size is doubted, or this share */ \
    X(size_youth, 0.25)          /* of a track's age, if that is less */ \
    X(size_recovery, 2)          /* s of that doubt that a second of fitting sizes cancels */ \
    X(colour_memory_s, 2)        /* s */ \
    X(place_size, 0.15)          /* sizes that a track must go to be in another place, */ \
    X(place_least, 0.005)        /* but at least this many heights */ \
    X(place_most, 0.03)          /* and at most this many */ \
    X(path_spacing, 0.05)        /* weight of spacing against shape, in thinning a path */ \
    /* A track's life */ \
    X(candidate_gap_s, 0.2)      /* s that a candidate may go unseen */ \
    X(coast_s, 0.5)              /* s that a confirmed track is followed without a detection */ \
    X(coast_frames, 1.5)         /* or frames, if that is longer */ \
    X(hidden_s, 1.3)             /* s that it is shown while wholly behind another */ \
    X(lost_s, 6)                 /* s for which it can be found again */ \
    X(heir_reach, 2)             /* sizes from a lost track: a new one takes its id */ \
    X(heir_colour, 1)            /* sizes that unrelated colours add to that distance */ \
    X(left_share, 0.6)           /* of its box: with less in view, an unseen track has left */ \
    X(parked_piece, 0.3)         /* of a detection in a parked object's box: it is a piece */ \
    X(parked_whole, 0.6)         /* of that box that the pieces span when it drives off */ \
    X(parked_larger, 4)          /* ratio of areas from which a track is something else */ \
    X(pause_s, 1)                /* s without stirring, after which a track is at rest */ \
    X(resting_s, 3)              /* s without stirring, after which it is no longer motion */ \
    X(gap_settle_s, 0.15)        /* s after which rules see a gap, before it heals */ \
    X(settled_light, 0.6)        /* `soft` or `transparent`: a still patch is only light */ \
    X(lasting_s, 2)              /* s after which a candidate is counted as rejected */ \
    X(presence_ratio, 1.4)       /* outline in frame over background: added; inverse: removed */ \
    X(doubt_points, 3)           /* points below zero at which a confirmed track is doubted, */ \
    X(doubt_s, 0.5)              /* and s of that after which it is a candidate again */ \
    X(credit_s, 3)               /* s of doubt that a good score cancels beforehand */ \
    /* Asking for looks */ \
    X(looks_per_s, 14)           /* that a scene may ask for, */ \
    X(look_burst, 24)            /* and how many of them it may save up */ \
    X(opinions_per_s, 0.7)       /* of those, at candidates that they do not confirm, */ \
    X(opinion_burst, 6)          /* likewise */ \
    X(opinion_age_s, 0.15)       /* s that a candidate must last to get one, */ \
    X(opinion_side, 0.035)       /* and heights: the root of its least area */ \
    X(promising_points, 8)       /* points below zero up to which its box counts as that area */ \
    X(look_interval_s, 0.25)     /* s between looks at a track that is unsure or changing, */ \
    X(rest_interval_s, 1.5)      /* or at rest */ \
    X(look_backoff, 1.2)         /* times as long after each look that changes nothing, */ \
    X(slowest_look_s, 1.5)       /* but at most this many s while it moves */ \
    X(queue_s, 20)               /* s at rest, after which only a person gets looks */ \
    X(changed_size, 0.25)        /* log ratio of sizes at which a track has changed */ \
    X(look_context, 3)           /* times its box that a look shows, */ \
    X(wide_context, 7)           /* a wide one, */ \
    X(close_context, 1.6)        /* and a close one */ \
    X(widest_context, 10)        /* times its box, beyond which a look is no use to a track */ \
    X(least_look, 0.3)           /* heights: the side of a usual look, at least, */ \
    X(least_look_px, 150)        /* or pixels: a network fails on what is much enlarged */ \
    X(shown_share, 0.9)          /* of a track that a look must show to serve it */ \
    /* Findings */ \
    X(named_votes, 0.12)         /* the sum of squared confidences that names a track */ \
    X(sure_confidence, 0.6)      /* that needs no further look */ \
    X(vague_body, 0.35)          /* the confidence at which a box gets no trust, */ \
    X(vague_vehicle, 0.2)        /* for a vehicle, whose outline is plainer, */ \
    X(trust_range, 0.4)          /* and how much more gives it full trust */ \
    X(outline_trust, 0.2)        /* for a finding to replace a blob's box, */ \
    X(credible_trust, 0.4)       /* to start a track or add to a score, */ \
    X(firm_trust, 0.7)           /* and to judge a blob, or show and keep a standing vehicle */ \
    X(credible_body, 0.1)        /* heights: the least size of a finding that starts a track, */ \
    X(credible_vehicle, 0.05)    /* and of a vehicle */ \
    X(person_points, 350)        /* for a person: more than too_young, less than too_small */ \
    X(named_points, 4)           /* for an animal, or a vehicle that moves */ \
    X(body_foreground, 0.12)     /* of the box of a person or an animal that is believed, */ \
    X(vehicle_foreground, 0.25)  /* and of a vehicle's */ \
    X(driving_speed, 0.05)       /* sizes a second: a slower vehicle stands, */ \
    X(driven_size, 0.15)         /* and sizes that it must then go to be motion */ \
    X(cut_margin, 0.015)         /* of a look's size: a finding so near its edge is cut off */ \
    X(match_iou, 0.25)           /* of a finding and its track, at least */ \
    X(match_confidence, 0.3)     /* weight of a finding's confidence against that overlap, */ \
    X(match_shown, 0.4)          /* and of a track that is shown */ \
    X(agreeing_iou, 0.4)         /* of two boxes of one thing */ \
    X(fitting_iou, 0.7)          /* of two that need no correction */ \
    X(nested_share, 0.6)         /* of a piece that is within the whole */ \
    X(within_share, 0.9)         /* of a finding that is within a track, and so starts none */ \
    X(ridden_share, 0.3)         /* of a vehicle that is within its rider's box */ \
    X(piece_speed, 1)            /* sizes a second by which a piece may differ from the whole */ \
    X(apart_s, 0.5)              /* s on its own, after which a named track is no piece */ \
    X(parent_reach, 1)           /* sizes from a track, within which a finding starts another */ \
    X(held_s, 10)                /* s after a person is found that the background waits */ \
    /* Carrying a finding's box */ \
    X(good_fit, 0.73)            /* mean overlap with findings, for a scene's blobs to lead, */ \
    X(least_findings, 7)         /* over at least this many findings, */ \
    X(poor_fit, 0.35)            /* and that mean for a track's own blob */ \
    X(fit_rate, 0.3)             /* share of a track's mean that is its last finding */ \
    X(fit_findings, 60)          /* that a scene's mean is over */ \
    X(size_gain, 0.7)            /* share of a finding's size that a box takes */ \
    X(velocity_gain, 0.3)        /* share of a correction that is put down to velocity */ \
    X(carry_growth, 0.5)         /* share of its points' growth that a box follows */ \
    X(lean_s, 0.15)              /* s in which it moves onto a blob that agrees */ \
    X(explained_share, 0.3)      /* of a blob within such boxes, for it to be no detection */ \
    X(outline_s, 3)              /* s that nothing bears a box out before it is given up, */ \
    X(outline_misses, 5)         /* or looks in vain */ \
    /* Features */ \
    X(traits_memory_s, 0.5)      /* s: of means over detections */ \
    X(change_memory_s, 1)        /* s: of means over changes from frame to frame */ \
    X(other_thing, 20)           /* ratio of areas at which a candidate's history restarts */ \
    X(fastest_growth, 1)         /* sizes a second */ \
    X(travel_memory_s, 4)        /* s: of distances */ \
    X(clutter_memory_s, 15)      /* s: of rejected candidates, by place and size */ \
    X(faint_contrast, 8)         /* grey levels: such clutter is unlike a bold blob */ \
    X(picture_interval_s, 0.35)  /* s for which a picture is kept, to measure change against */ \
    X(vicinity_size, 0.5)        /* sizes: the width of what is around a box */ \
    X(restless_share, 0.3)       /* squared change around a box over that in it */ \
    X(least_change, 0.1)         /* squared grey levels: less in a box is rounding */ \
    X(coarse_grain, 0.06)        /* the least eigenvalue of a point on leaves or grass */ \
    X(ground_memory_s, 10)       /* s: of the empty scene */ \
    X(ground_interval_s, 0.5)    /* s between its updates */ \
    X(ground_noise, 2)           /* squared grey levels of detail that noise gives a cell */ \
    X(ground_light, 0.1)         /* change of light from which the ground can show through */ \
    X(least_side, 0.0115)        /* heights: the root of the smallest object's area */ \
    X(least_age_s, 0.39)         /* s: an insect near the lens is gone sooner */ \
    X(lively_share, 0.15)        /* of its points that must stir */ \
    X(shaking_px, 0.5)           /* pixels a frame by which a shaking view moves */ \
    X(stream_px, 4)              /* pixels by which points may outrun a box that stays, */ \
    X(stream_share, 0.1)         /* which is one that goes less than this share of their way */ \
    X(course_overlap, 0.7)       /* IoU of a prediction that has come true */ \
    X(attendant_reach, 1.5)      /* sizes of the larger object */ \
    X(many_lookalikes, 8)        /* candidates */ \
    X(settling_s, 1.5)           /* s */ \
    X(recurring_per_s, 0.1)      /* failed candidates a second, in a 48th of the picture */ \
    X(lively_s, 1)               /* s of stirring that tell it from clutter */ \
    X(restless_side, 3)          /* least_sides more on water, for a blob to wake a camera */ \
    X(journey_height, 0.075)     /* heights of travel: further than most things sway */ \
    X(sharp_edge, 0.8)           /* step across the outline over its contrast: plainly sharp */ \
    X(brisk_speed, 8)            /* sizes a second */ \
    X(slender, 2.2)              /* height over width: plainly a figure */ \
    X(lookalike_share, 0.2)      /* of a track's area and contrast, for another to be like it */ \
    X(rival_points, 5)           /* points below zero at which a neighbour is no object */

/* The score is the allowance less each feature times its weight, and confirms a track from 0 on. A
 * feature is 0 for a perfect object and about 1 at its worst. X(name, weight in points, reason) */
#define SCORE_ALLOWANCE 7.25

/* Promises of the manual, which no other feature can outweigh. Each is 0 or 1. */
#define TRACKER_LIMITS(X) \
    X(damaged, 600, DAMAGED)        /* the picture is known to be corrupt */ \
    X(blinded, 500, LIGHT)          /* the whole view is changing */ \
    X(too_small, 400, SMALL)        /* under least_side */ \
    X(too_young, 300, BRIEF)        /* under least_age_s */ \
    X(ghost, 250, INCOHERENT)       /* its outline is only in the background */ \
    X(streaming, 200, INCOHERENT)   /* its points run while its box stays: a screen, a flag */ \
    X(only_shaken, 150, SHAKE)      /* it is motionless and has no outline, in a shaking view */ \
    X(only_lit, 125, LIGHT)         /* the same in a steady view */ \
    X(motionless, 100, INCOHERENT)  /* under lively_share */

/* These weights and the allowance are written by tests/quality/fit.py. */
#define TRACKER_FEATURES(X) \
    X(small, 5.43, SMALL)           /* against least_side */ \
    X(fast, 6.41, BRIEF)            /* against brisk_speed */ \
    X(unsettled, 3.24, BRIEF)       /* the view is younger than settling_s */ \
    X(squat, 6.32, SWAY)            /* it has not gone journey_height, and is not slender, */ \
    X(grainy, 3.47, SWAY)           /* or has the coarse_grain of plants, */ \
    X(rearranged, 2.34, SWAY)       /* or holds only what was there before, */ \
    X(flaring, 5.22, LIGHT)         /* or brightens or darkens its vicinity */ \
    X(restless, 13.33, SWAY)        /* its vicinity changes too, and its box is not full */ \
    X(wavering, 7.72, SWAY)         /* its points go to and fro, in a box that is not full */ \
    X(recurring, 5.31, SWAY)        /* it has not stirred for long, and its like fails here, */ \
    X(littered, 5.73, SWAY)         /* or is rejected all over the picture */ \
    X(discordant, 3.30, INCOHERENT) /* its points disagree, or it has none and is off course */ \
    X(attendant, 6.15, INCOHERENT)  /* a larger object is near: it may be its shadow or limb */ \
    X(soft, 6.43, LIGHT)            /* against sharp_edge */ \
    X(transparent, 6.69, LIGHT)     /* the ground's texture shows through it */ \
    X(shaken, 1.56, SHAKE)          /* the camera shakes */

// clang-format on

#define TRACKER_TERMS(X) TRACKER_LIMITS(X) TRACKER_FEATURES(X)

struct features {
#define FIELD(name, ...) float name;
    TRACKER_TERMS(FIELD)
};

struct tuning {
    TRACKER_THRESHOLDS(FIELD)
#undef FIELD
    float allowance;
    struct features weight;
};

/* vigil never writes this; the program that fits it does. */
extern struct tuning tuning;
