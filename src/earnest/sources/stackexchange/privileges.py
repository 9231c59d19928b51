"""What a reader should know of a threshold on reputation: above all, what else comes with it.

The levels are those in Meta Stack Exchange's table, https://meta.stackexchange.com/a/160292, and in
the help centre's list. A few sites differ at a level or two.
"""

_FULL = {
    5: "take part in meta",
    10: "post without a new member's limits",
    15: "vote up and flag",
    20: "talk in chat",
    50: "comment everywhere",
    75: "set bounties",
    100: "edit community wikis and create chat rooms",
    125: "vote down",
    150: "vote in elections",
    200: "start other sites with a bonus and see fewer advertisements",
    250: "vote to close their own questions",
    300: "create tags and run for moderator",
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
_LOWERED = {
    150: "create tags",
    **{
        level: _FULL[usual]
        for level, usual in {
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
        }.items()
    },
}
"""Sites in public beta have these levels, and smaller sites keep them afterwards."""


def _privilege(level: int) -> str:
    sites = {"": _FULL.get(level), "on a beta or a smaller site ": _LOWERED.get(level)}
    rights = ", or ".join(f"{where}to {right}" for where, right in sites.items() if right)
    return (
        f"At {level:,} reputation members gain a privilege: {rights}. Whatever changes there may "
        "be the privilege's doing."
    )


CAVEATS = {
    "reputation": "Reputation is rebuilt by day from other people's votes, so its pace is theirs "
    "as much as the member's. It lacks suggested edits, downvotes cast and deleted posts, and "
    "gives any bonus from another site at the start.",
    **{f"reputation {level}": _privilege(level) for level in sorted({*_FULL, *_LOWERED})},
}
