"""Merges the copies of one thread: pages, repeated scrapes, and the one in the knowledge base.

The newer copy is the truth about what it covers, and an older one adds only the rest. Where
nothing tells which is newer, whatever either copy takes back stays out. The result does not depend
on the order in which the copies came.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from summarizer.sources.copies import Copy, Moment, PostKind, RawPost, fullest_forum
from summarizer.sources.pairing import PostKeys


@dataclass(frozen=True, eq=False)
class Sighting:
    """A copy, with its posts under the keys that all the copies share."""

    copy: Copy
    moment: Moment
    posts: dict[int, RawPost]

    def supersedes(self, other: "Sighting") -> bool:
        """A dump also supersedes the stored thread where nothing tells which is newer."""
        if other.copy.stored and other is not self:
            return not other.moment.is_after(self.moment)
        return self.moment.is_after(other.moment)

    def key_of(self, number: int) -> int | None:
        return next((key for key, post in self.posts.items() if post.number == number), None)


# For each post's key, the copies that have the post, the likely oldest first.
Holders = dict[int, list[Sighting]]


def merge(copies: Iterable[Copy], *, posts_keep_numbers: bool) -> Copy:
    tidy = sorted(map(in_order, copies), key=likely_age)
    if len(tidy) == 1:
        return tidy[0]
    keys = PostKeys(posts_keep_numbers=posts_keep_numbers)
    # The fullest copy goes first, so that `keys` knows the posts in one copy's numbering.
    posts = {
        place: dict(zip(keys.of(copy.posts), copy.posts, strict=True))
        for place, copy in sorted(enumerate(tidy), key=lambda pair: -len(pair[1].posts))
    }
    sightings = [Sighting(copy, copy.moment(), posts[place]) for place, copy in enumerate(tidy)]
    holders: Holders = defaultdict(list)
    for sighting in sightings:
        for key in sighting.posts:
            holders[key].append(sighting)
    current = _current_posts(sightings, holders, keys, posts_keep_numbers)
    merged = _details(sightings)._replace(
        posts=tuple(sorted(current.values(), key=lambda post: post.number)),
        accepted=_accepted(sightings, holders, current),
    )
    return _with_extent(merged, sightings, current)


def in_order(copy: Copy) -> Copy:
    """With one post for each number. Nearly every copy already has that."""
    numbers = [post.number for post in copy.posts]
    ids = [post.id for post in copy.posts if post.id]
    if numbers == sorted(set(numbers)) and len(ids) == len(set(ids)):
        return copy
    oldest_first = sorted(
        copy.posts, key=lambda p: (p.kind is PostKind.WITHDRAWN, p.updated_at, p.version, p.body)
    )
    by_id = {post.id or post.number: post for post in oldest_first}
    # The number of a post that was moved away may have been given to another.
    by_number = {post.number: post for post in sorted(by_id.values(), key=_is_there)}
    return copy._replace(posts=tuple(by_number[number] for number in sorted(by_number)))


def likely_age(copy: Copy) -> tuple[object, ...]:
    """Sorts the likely oldest first. The last items only make the order the same on every run."""
    size = len(copy.post_ids), copy.posts_count, len(copy.posts)
    content = copy.forum, copy.title, copy.slug, [post.body for post in copy.posts], copy.accepted
    details = copy.category, copy.tags or (), copy.post_ids, copy.source
    return not copy.stored, copy.seen_at, copy.views or 0, max(copy.dates()), size, content, details


def _newest(sightings: Sequence[Sighting]) -> Sighting:
    """`is_after` leaves many pairs undecided, so it cannot sort. The likely age settles those."""
    return functools.reduce(
        lambda best, other: best if best.moment.is_after(other.moment) else other, sightings
    )


def _is_there(post: RawPost) -> bool:
    return post.kind is not PostKind.WITHDRAWN


def _current_posts(
    sightings: list[Sighting], holders: Holders, keys: PostKeys, posts_keep_numbers: bool
) -> dict[int, RawPost]:
    showing = {
        key: [each for each in held if _is_there(each.posts[key])] for key, held in holders.items()
    }
    hidden: set[int] = set()
    deleted: set[int] = set()
    for sighting in sightings:
        taken = _taken_back(sighting, _lacking(sighting, sightings, holders, keys), showing)
        hidden |= taken & sighting.posts.keys()
        deleted |= taken - sighting.posts.keys()
    current = {}
    for key, held in holders.items():
        if key in deleted and not posts_keep_numbers:
            continue  # Where numbers are positions, a deleted post leaves no gap.
        place = _newest(held).posts[key]
        if key in hidden or key in deleted:
            post = place.left_out_as(PostKind.WITHDRAWN)
        else:
            post = _latest_edit(key, showing[key])
        current[key] = post._replace(
            number=place.number, reply_to=place.reply_to, id=keys.posts[key].id or ""
        )
    numbers = {key: post.number for key, post in current.items()}
    if len(set(numbers.values())) == len(current):
        return current if posts_keep_numbers else _renumbered(current, numbers, holders)
    if not posts_keep_numbers and all(post.created_at for post in current.values()):
        order = sorted(current, key=lambda key: (numbers[key] > 1, current[key].created_at))
        return _renumbered(current, {key: number for number, key in enumerate(order, 1)}, holders)
    return _one_for_each_number(current, holders)


def _taken_back(by: Sighting, lacking: set[int], showing: Holders) -> set[int]:
    """The posts that this copy hides or lacks, and that no newer copy shows again."""
    taken = lacking | {key for key, post in by.posts.items() if not _is_there(post)}
    # That another copy has such a post's dates is no sign that it is the newer of the two.
    own_dates = {
        date
        for key in taken
        if not (key in by.posts and by.posts[key].updated_at)
        for other in showing[key]
        for date in (other.posts[key].created_at, other.posts[key].updated_at)
    }

    @functools.cache
    def is_newer(other: Sighting) -> bool:
        active_at = max(other.copy.dates() - own_dates, default="")
        return replace(other.moment, active_at=active_at).is_after(by.moment)

    return {key for key in taken if not any(map(is_newer, reversed(showing[key])))}


def _lacking(by: Sighting, sightings: list[Sighting], holders: Holders, keys: PostKeys) -> set[int]:
    """The posts that had been written when this copy was taken, and that it does not name."""
    if not by.copy.names_every_post():
        return set()
    listed = {*by.copy.post_ids, *(post.id for post in by.posts.values())} - {""}
    absent = [key for key in holders if key not in by.posts and keys.posts[key].id not in listed]
    if by.copy.without_comments:
        absent = [key for key in absent if not _comments_on_a_post_of(by, key, holders[key][0])]
    older = [each for each in sightings if by.moment.is_after(each.moment)] if absent else []
    held_earlier = set().union(*(each.posts for each in older))
    listed_earlier = set().union(*(each.copy.post_ids for each in older))
    last_serial = max((int(post_id) for post_id in listed if post_id.isdecimal()), default=0)
    last_number = max((keys.posts[key].number for key in by.posts), default=0)
    whole_up_to = by.copy.whole_up_to()

    def was_written(key: int) -> bool:
        post = holders[key][0].posts[key]
        if not (keys.posts[key].id or by.moment.whole):
            return post.number < whole_up_to  # Past that, it may be one that is only listed.
        if key in held_earlier or post.id in listed_earlier:
            return True
        if post.serial and last_serial:
            return post.serial < last_serial
        if post.created_at and by.moment.active_at:
            return post.created_at < by.moment.active_at
        return keys.posts[key].number < last_number

    return set(filter(was_written, absent))


def _comments_on_a_post_of(by: Sighting, key: int, holder: Sighting) -> bool:
    parent = holder.key_of(holder.posts[key].reply_to)
    return parent is not None and parent in by.posts and _is_there(by.posts[parent])


def _latest_edit(key: int, showing: list[Sighting]) -> RawPost:
    def later(best: Sighting, other: Sighting) -> Sighting:
        one, two = best.posts[key], other.posts[key]
        if not (best.copy.seen_at and other.copy.seen_at):
            if one.updated_at and two.updated_at and one.updated_at != two.updated_at:
                return best if one.updated_at > two.updated_at else other
            if not best.copy.stored and (one.version, one.markup) != (two.version, two.markup):
                return best if (one.version, one.markup) > (two.version, two.markup) else other
        return _newest([best, other])

    latest = functools.reduce(later, showing)
    post = latest.posts[key]
    if latest.copy.stored:
        # If a dump has the same edit, it is read again, since reading may have improved.
        for same in (each.posts[key] for each in showing if each.posts[key].digest == post.digest):
            post = post._replace(body=same.body, markup=same.markup)
    return post


def _renumbered(
    posts: dict[int, RawPost], numbers: dict[int, int], holders: Holders
) -> dict[int, RawPost]:
    """Where numbers are positions, a reply names its parent in the numbering of its own copy."""

    def reply_to(key: int) -> int:
        parent = _newest(holders[key]).key_of(posts[key].reply_to)
        return 0 if parent is None else numbers.get(parent, 0)

    return {
        key: posts[key]._replace(number=numbers[key], reply_to=reply_to(key)) for key in numbers
    }


def _one_for_each_number(posts: dict[int, RawPost], holders: Holders) -> dict[int, RawPost]:
    """A post that has lost its number to a newer one is no longer in the thread."""
    owners: dict[int, int] = {}
    for key in sorted(posts, key=lambda key: (_is_there(posts[key]), posts[key].created_at)):
        rival = owners.get(posts[key].number)
        rival_stays = (
            rival is not None
            and _is_there(posts[rival])
            and _newest(holders[rival]).supersedes(_newest(holders[key]))
        )
        if not rival_stays:
            owners[posts[key].number] = key
    return {key: posts[key] for key in owners.values()}


def _accepted(
    sightings: list[Sighting], holders: Holders, current: dict[int, RawPost]
) -> tuple[int, ...]:
    """A mark stands until a newer copy marks another post, or shows that post without it."""
    marking = [each for each in reversed(sightings) if each.copy.accepted]
    numbers = set()
    for sighting in marking:
        if any(other.supersedes(sighting) for other in marking):
            continue
        for number in sighting.copy.accepted:
            if (key := sighting.key_of(number)) is None:
                numbers.add(number)  # The post is on another page.
            elif key in current and not any(other.supersedes(sighting) for other in holders[key]):
                numbers.add(current[key].number)
    return tuple(sorted(numbers))


def _details(sightings: list[Sighting]) -> Copy:
    """Each field of the thread itself comes from the newest copy that has it."""
    newest = _newest(sightings)
    copies = [each.copy for each in sightings]

    def stating(has: Callable[[Copy], object]) -> Copy:
        return _newest([each for each in sightings if has(each.copy)] or [newest]).copy

    # A thread that has gone is back only if a copy that is surely newer shows it.
    public = [each.moment for each in sightings if not each.copy.gone]
    gone = [
        each.copy
        for each in sightings
        if each.copy.gone and not any(moment.is_after(each.moment) for moment in public)
    ]
    deciding = [each for each in sightings if each.copy in gone] or sightings
    dated = stating(lambda copy: copy.seen_at)
    is_outdone = not newest.copy.seen_at and newest.moment.is_after(dated.moment())
    return newest.copy._replace(
        forum=fullest_forum(newest.copy.forum, *(copy.forum for copy in reversed(copies))),
        title=stating(lambda copy: copy.title).title,
        slug=stating(lambda copy: copy.slug).slug,
        url=stating(lambda copy: copy.url).url,
        created_at=stating(lambda copy: copy.created_at).created_at,
        first_post=stating(lambda copy: copy.identity().first_post).identity().first_post or "",
        category=stating(lambda copy: copy.category).category,
        tags=stating(lambda copy: copy.tags is not None).tags,
        views=_newest([e for e in deciding if e.copy.views is not None] or deciding).copy.views,
        active_at=max(each.moment.active_at for each in sightings),
        seen_at="" if is_outdone else dated.seen_at,
        gone=max((copy.gone for copy in gone), default=""),
        private=bool(gone) and all(copy.private for copy in gone),
        posts_only=all(copy.posts_only for copy in copies),
        stored=False,
    )


def _with_extent(merged: Copy, sightings: list[Sighting], current: dict[int, RawPost]) -> Copy:
    """Adds what tells whether the merged copy lacks posts."""
    counting = [
        each
        for each in sightings
        if each.copy.post_ids or each.copy.posts_count or each.copy.names_every_post()
    ]
    listing = [each for each in counting if each.copy.post_ids or each.copy.names_every_post()]
    counted = _newest(listing or counting or sightings).copy
    there = {key for key, post in current.items() if _is_there(post)}
    # Without a list or a count, only a whole copy that has all these posts shows that none lacks.
    is_in_doubt = any(each.copy.partial or each.copy.stored for each in sightings)
    has_all = any(each.moment.whole and there <= each.posts.keys() for each in sightings)
    return merged._replace(
        post_ids=counted.post_ids,
        posts_count=counted.posts_count,
        partial=is_in_doubt and not (counted.post_ids or counted.posts_count or has_all),
    )
