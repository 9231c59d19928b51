"""The tables of a dump that Earnest reads, and the columns that it takes from each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Type = Literal["integer", "time", "flag", "text"]


@dataclass(frozen=True)
class Table:
    name: str
    columns: Mapping[str, Type] = field(compare=False)
    required: tuple[str, ...]
    """The columns that every row fills."""
    user: str | None
    """The column that names the row's user, if any. It is empty where the account was deleted."""


POSTS = Table(
    "Posts",
    {
        "Id": "integer",
        "PostTypeId": "integer",
        "ParentId": "integer",
        "CreationDate": "time",
        "Score": "integer",
        "Body": "text",
        "OwnerUserId": "integer",
        "Title": "text",
        "Tags": "text",
        "ClosedDate": "time",
        "DeletionDate": "time",
        "CommunityOwnedDate": "time",
    },
    required=("Id", "PostTypeId", "CreationDate"),
    user="OwnerUserId",
)

COMMENTS = Table(
    "Comments",
    {
        "Id": "integer",
        "PostId": "integer",
        "Score": "integer",
        "Text": "text",
        "CreationDate": "time",
        "UserId": "integer",
    },
    required=("Id", "PostId", "CreationDate"),
    user="UserId",
)

HISTORY = Table(
    "PostHistory",
    {
        "Id": "integer",
        "PostHistoryTypeId": "integer",
        "PostId": "integer",
        "CreationDate": "time",
        "UserId": "integer",
    },
    required=("Id", "PostHistoryTypeId", "PostId", "CreationDate"),
    user="UserId",
)

USERS = Table(
    "Users",
    {
        "Id": "integer",
        "Reputation": "integer",
        "CreationDate": "time",
        "LastAccessDate": "time",
        "Location": "text",
        "Views": "integer",
        "UpVotes": "integer",
        "DownVotes": "integer",
        "Age": "integer",
    },
    required=("Id", "CreationDate"),
    user="Id",
)

BADGES = Table(
    "Badges",
    {
        "Id": "integer",
        "UserId": "integer",
        "Name": "text",
        "Date": "time",
        "Class": "integer",
        "TagBased": "flag",
    },
    required=("Id", "Name", "Date"),
    user="UserId",
)

VOTES = Table(
    "Votes",
    {
        "Id": "integer",
        "PostId": "integer",
        "VoteTypeId": "integer",
        "UserId": "integer",
        "CreationDate": "time",
        "BountyAmount": "integer",
    },
    required=("Id", "PostId", "VoteTypeId", "CreationDate"),
    user=None,
)

TABLES = {table.name.lower(): table for table in (POSTS, COMMENTS, HISTORY, USERS, BADGES, VOTES)}

# Values of PostTypeId.
QUESTION, ANSWER, TAG_EXCERPT, TAG_WIKI = 1, 2, 4, 5
# Values of PostHistoryTypeId.
EDIT_TITLE, EDIT_BODY, EDIT_TAGS = 4, 5, 6
ROLLBACKS = (7, 8, 9)
CHANGES = (EDIT_TITLE, EDIT_BODY, EDIT_TAGS, *ROLLBACKS)
# Values of VoteTypeId.
ACCEPTANCE, UP, DOWN, BOUNTY_START, BOUNTY_END = 1, 2, 3, 8, 9
# By Class. A site has a badge for each of its thousands of tags, all under these three rules.
TAG_BADGES = {1: "Gold tag badge", 2: "Silver tag badge", 3: "Bronze tag badge"}
TAG_BADGE = "Tag badge"  # where the dump has no Class
