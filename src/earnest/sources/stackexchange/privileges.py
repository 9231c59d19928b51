"""What a reader should know of a threshold on reputation: above all, what else comes with it."""

_LAUNCHED = {
    5: "take part in meta",
    10: "post without a new member's limits",
    15: "vote up and flag",
    20: "talk in chat",
    50: "comment everywhere",
    75: "set bounties",
    100: "edit community wikis and create chat rooms",
    125: "vote down",
    200: "see fewer advertisements and start other sites with a bonus",
    250: "vote to close their own questions",
    300: "create tags",
    500: "use the review queues",
    1_000: "see up and down votes apart",
    1_500: "create tags, on Stack Overflow",
    2_000: "edit any post without review",
    2_500: "create tag synonyms",
    3_000: "vote to close and reopen",
    5_000: "approve edits of tag wikis",
    10_000: "use the moderators' tools",
    15_000: "protect questions",
    20_000: "delete as trusted users",
    25_000: "see the site's analytics",
}
_IN_BETA = {
    150: 300,
    350: 500,
    500: 3_000,
    750: 1_000,
    1_000: 2_000,
    1_250: 2_500,
    1_500: 5_000,
    2_000: 10_000,
    3_500: 15_000,
    4_000: 20_000,
    5_000: 25_000,
}
"""Levels on a site in public beta, each with the usual level of its privilege."""


def _privilege(level: int) -> str:
    sites = {"": _LAUNCHED.get(level), "on a site in beta ": _LAUNCHED.get(_IN_BETA.get(level, 0))}
    rights = ", or ".join(f"{where}to {right}" for where, right in sites.items() if right)
    return (
        f"At {level:,} reputation members gain a privilege: {rights}. Whatever changes there may "
        "be the privilege's doing."
    )


CAVEATS = {
    "reputation": "Reputation is rebuilt by day from other people's votes, so its pace is theirs "
    "as much as the member's. It lacks suggested edits, downvotes cast and deleted posts, and "
    "gives any bonus from another site at the start.",
    **{f"reputation {level}": _privilege(level) for level in sorted({*_LAUNCHED, *_IN_BETA})},
}
