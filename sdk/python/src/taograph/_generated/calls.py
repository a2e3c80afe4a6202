# Code generated from the table in internal/calls. DO NOT EDIT.
from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from datetime import datetime, timedelta

from .. import types as t
from .._facade import Facade
from .._values import Readable, Writable
from .table import TABLE


class Calls(Facade):
    """A method for each call. The manual's page on the API describes their fields."""

    def assoc_add(
        self,
        *,
        from_: str,
        type: str,
        to: str,
        time: datetime | str | None = None,
        props: Mapping[str, object] | None = None,
        if_absent: bool | None = None,
        if_newer: bool | None = None,
        as_of: datetime | str | None = None,
        key: str | None = None,
        request_id: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocAddResponse:
        """Add an association with its inverse, or overwrite it."""
        request: dict[str, object] = {
            "from": from_,
            "type": type,
            "to": to,
            "time": time,
            "props": props,
            "if_absent": if_absent,
            "if_newer": if_newer,
            "as_of": as_of,
            "key": key,
            "request_id": request_id,
        }
        return t.AssocAddResponse._from_json(self._run(self._state.call(TABLE["assoc_add"], request, timeout)))

    def assoc_delete(
        self,
        *,
        from_: str,
        type: str,
        to: str,
        time: datetime | str | None = None,
        if_newer: bool | None = None,
        as_of: datetime | str | None = None,
        key: str | None = None,
        request_id: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocDeleteResponse:
        """Delete an association with its inverse, if it exists."""
        request: dict[str, object] = {
            "from": from_,
            "type": type,
            "to": to,
            "time": time,
            "if_newer": if_newer,
            "as_of": as_of,
            "key": key,
            "request_id": request_id,
        }
        return t.AssocDeleteResponse._from_json(self._run(self._state.call(TABLE["assoc_delete"], request, timeout)))

    def assoc_delete_range(
        self,
        *,
        from_: str,
        type: str,
        high: datetime | str | None = None,
        low: datetime | str | None = None,
        request_id: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocDeleteRangeResponse:
        """Delete the associations of a list between two times."""
        request: dict[str, object] = {
            "from": from_,
            "type": type,
            "high": high,
            "low": low,
            "request_id": request_id,
        }
        return t.AssocDeleteRangeResponse._from_json(self._run(self._state.call(TABLE["assoc_delete_range"], request, timeout)))

    def assoc_change_type(
        self,
        *,
        from_: str,
        type: str,
        to: str,
        new_type: str,
        key: str | None = None,
        request_id: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocChangeTypeResponse:
        """Move an association to another type."""
        request: dict[str, object] = {
            "from": from_,
            "type": type,
            "to": to,
            "new_type": new_type,
            "key": key,
            "request_id": request_id,
        }
        return t.AssocChangeTypeResponse._from_json(self._run(self._state.call(TABLE["assoc_change_type"], request, timeout)))

    def assoc_get(
        self,
        *,
        from_: str,
        type: str,
        to: Sequence[str],
        high: datetime | str | None = None,
        low: datetime | str | None = None,
        key: str | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocGetResponse:
        """Get those of the associations to some ids that exist."""
        request: dict[str, object] = {
            "from": from_,
            "type": type,
            "to": to,
            "high": high,
            "low": low,
            "key": key,
            "after": after,
            "strong": strong,
        }
        return t.AssocGetResponse._from_json(self._run(self._state.call(TABLE["assoc_get"], request, timeout)))

    def assoc_range(
        self,
        *,
        from_: str,
        type: str,
        limit: int | None = None,
        offset: int | None = None,
        cursor: str | None = None,
        oldest_first: bool | None = None,
        where: t.Where | None = None,
        order_by: str | None = None,
        descending: bool | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        include: t.Include | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocPage:
        """Get a page of a list, newest first."""
        request: dict[str, object] = {
            "from": from_,
            "type": type,
            "limit": limit,
            "offset": offset,
            "cursor": cursor,
            "oldest_first": oldest_first,
            "where": where,
            "order_by": order_by,
            "descending": descending,
            "except": except_,
            "to_where": to_where,
            "include": include,
            "budget": budget,
            "after": after,
            "strong": strong,
        }
        return t.AssocPage._from_json(self._run(self._state.call(TABLE["assoc_range"], request, timeout)))

    def iter_assoc_range(
        self,
        *,
        from_: str,
        type: str,
        limit: int | None = None,
        offset: int | None = None,
        cursor: str | None = None,
        oldest_first: bool | None = None,
        where: t.Where | None = None,
        order_by: str | None = None,
        descending: bool | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        include: t.Include | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> Generator[t.Assoc, None, None]:
        """Yield the assocs of every page of assoc_range. limit is the size of a page."""
        request: dict[str, object] = {
            "from": from_,
            "type": type,
            "limit": limit,
            "offset": offset,
            "cursor": cursor,
            "oldest_first": oldest_first,
            "where": where,
            "order_by": order_by,
            "descending": descending,
            "except": except_,
            "to_where": to_where,
            "include": include,
            "budget": budget,
            "after": after,
            "strong": strong,
        }
        pages = self._state.pages(TABLE["assoc_range"], request, "assocs", "next_cursor", timeout)
        return self._each(pages, t.Assoc._from_json)

    def assoc_time_range(
        self,
        *,
        from_: str,
        type: str,
        high: datetime | str | None = None,
        low: datetime | str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        where: t.Where | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        include: t.Include | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocPage:
        """Get a page of the part of a list between two times."""
        request: dict[str, object] = {
            "from": from_,
            "type": type,
            "high": high,
            "low": low,
            "limit": limit,
            "cursor": cursor,
            "where": where,
            "except": except_,
            "to_where": to_where,
            "include": include,
            "budget": budget,
            "after": after,
            "strong": strong,
        }
        return t.AssocPage._from_json(self._run(self._state.call(TABLE["assoc_time_range"], request, timeout)))

    def iter_assoc_time_range(
        self,
        *,
        from_: str,
        type: str,
        high: datetime | str | None = None,
        low: datetime | str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        where: t.Where | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        include: t.Include | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> Generator[t.Assoc, None, None]:
        """Yield the assocs of every page of assoc_time_range. limit is the size of a page."""
        request: dict[str, object] = {
            "from": from_,
            "type": type,
            "high": high,
            "low": low,
            "limit": limit,
            "cursor": cursor,
            "where": where,
            "except": except_,
            "to_where": to_where,
            "include": include,
            "budget": budget,
            "after": after,
            "strong": strong,
        }
        pages = self._state.pages(TABLE["assoc_time_range"], request, "assocs", "next_cursor", timeout)
        return self._each(pages, t.Assoc._from_json)

    def assoc_count(
        self,
        *,
        from_: str,
        type: str,
        where: t.Where | None = None,
        high: datetime | str | None = None,
        low: datetime | str | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocCountResponse:
        """Get the length of a list."""
        request: dict[str, object] = {
            "from": from_,
            "type": type,
            "where": where,
            "high": high,
            "low": low,
            "except": except_,
            "to_where": to_where,
            "budget": budget,
            "after": after,
            "strong": strong,
        }
        return t.AssocCountResponse._from_json(self._run(self._state.call(TABLE["assoc_count"], request, timeout)))

    def assoc_update(
        self,
        *,
        from_: str,
        type: str,
        to: str,
        props: Mapping[str, object] | None = None,
        increment: Mapping[str, float] | None = None,
        time: datetime | str | None = None,
        key: str | None = None,
        request_id: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocUpdateResponse:
        """Set or increment properties of an association."""
        request: dict[str, object] = {
            "from": from_,
            "type": type,
            "to": to,
            "props": props,
            "increment": increment,
            "time": time,
            "key": key,
            "request_id": request_id,
        }
        return t.AssocUpdateResponse._from_json(self._run(self._state.call(TABLE["assoc_update"], request, timeout)))

    def assoc_intersect(
        self,
        *,
        lists: Sequence[t.ListName],
        limit: int | None = None,
        cursor: str | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        include: t.Include | None = None,
        budget: int | None = None,
        count: bool | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocIntersectResponse:
        """Get a page, or the count, of what is in all of some lists."""
        request: dict[str, object] = {
            "lists": lists,
            "limit": limit,
            "cursor": cursor,
            "except": except_,
            "to_where": to_where,
            "include": include,
            "budget": budget,
            "count": count,
            "after": after,
            "strong": strong,
        }
        return t.AssocIntersectResponse._from_json(self._run(self._state.call(TABLE["assoc_intersect"], request, timeout)))

    def iter_assoc_intersect(
        self,
        *,
        lists: Sequence[t.ListName],
        limit: int | None = None,
        cursor: str | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        include: t.Include | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> Generator[t.Assoc, None, None]:
        """Yield the assocs of every page of assoc_intersect. limit is the size of a page."""
        request: dict[str, object] = {
            "lists": lists,
            "limit": limit,
            "cursor": cursor,
            "except": except_,
            "to_where": to_where,
            "include": include,
            "budget": budget,
            "after": after,
            "strong": strong,
        }
        pages = self._state.pages(TABLE["assoc_intersect"], request, "assocs", "next_cursor", timeout)
        return self._each(pages, t.Assoc._from_json)

    def assoc_union(
        self,
        *,
        lists: Sequence[t.ListName],
        limit: int | None = None,
        cursor: str | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        include: t.Include | None = None,
        budget: int | None = None,
        count: bool | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocUnionResponse:
        """Get a page, or the count, of what is in any of some lists."""
        request: dict[str, object] = {
            "lists": lists,
            "limit": limit,
            "cursor": cursor,
            "except": except_,
            "to_where": to_where,
            "include": include,
            "budget": budget,
            "count": count,
            "after": after,
            "strong": strong,
        }
        return t.AssocUnionResponse._from_json(self._run(self._state.call(TABLE["assoc_union"], request, timeout)))

    def iter_assoc_union(
        self,
        *,
        lists: Sequence[t.ListName],
        limit: int | None = None,
        cursor: str | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        include: t.Include | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> Generator[t.Assoc, None, None]:
        """Yield the assocs of every page of assoc_union. limit is the size of a page."""
        request: dict[str, object] = {
            "lists": lists,
            "limit": limit,
            "cursor": cursor,
            "except": except_,
            "to_where": to_where,
            "include": include,
            "budget": budget,
            "after": after,
            "strong": strong,
        }
        pages = self._state.pages(TABLE["assoc_union"], request, "assocs", "next_cursor", timeout)
        return self._each(pages, t.Assoc._from_json)

    def assoc_difference(
        self,
        *,
        lists: Sequence[t.ListName],
        limit: int | None = None,
        cursor: str | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        include: t.Include | None = None,
        budget: int | None = None,
        count: bool | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocDifferenceResponse:
        """Get a page, or the count, of what is in the first of some lists and in no other."""
        request: dict[str, object] = {
            "lists": lists,
            "limit": limit,
            "cursor": cursor,
            "except": except_,
            "to_where": to_where,
            "include": include,
            "budget": budget,
            "count": count,
            "after": after,
            "strong": strong,
        }
        return t.AssocDifferenceResponse._from_json(self._run(self._state.call(TABLE["assoc_difference"], request, timeout)))

    def iter_assoc_difference(
        self,
        *,
        lists: Sequence[t.ListName],
        limit: int | None = None,
        cursor: str | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        include: t.Include | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> Generator[t.Assoc, None, None]:
        """Yield the assocs of every page of assoc_difference. limit is the size of a page."""
        request: dict[str, object] = {
            "lists": lists,
            "limit": limit,
            "cursor": cursor,
            "except": except_,
            "to_where": to_where,
            "include": include,
            "budget": budget,
            "after": after,
            "strong": strong,
        }
        pages = self._state.pages(TABLE["assoc_difference"], request, "assocs", "next_cursor", timeout)
        return self._each(pages, t.Assoc._from_json)

    def assoc_feed(
        self,
        *,
        from_: str,
        via: str,
        type: str,
        high: datetime | str | None = None,
        low: datetime | str | None = None,
        where: t.Where | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        except_via: Sequence[t.ListName] | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        include: t.Include | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AssocPage:
        """Get a page of the newest associations from all the ids in a list."""
        request: dict[str, object] = {
            "from": from_,
            "via": via,
            "type": type,
            "high": high,
            "low": low,
            "where": where,
            "limit": limit,
            "cursor": cursor,
            "except_via": except_via,
            "except": except_,
            "to_where": to_where,
            "include": include,
            "budget": budget,
            "after": after,
            "strong": strong,
        }
        return t.AssocPage._from_json(self._run(self._state.call(TABLE["assoc_feed"], request, timeout)))

    def iter_assoc_feed(
        self,
        *,
        from_: str,
        via: str,
        type: str,
        high: datetime | str | None = None,
        low: datetime | str | None = None,
        where: t.Where | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        except_via: Sequence[t.ListName] | None = None,
        except_: Sequence[t.ListName] | None = None,
        to_where: t.Where | None = None,
        include: t.Include | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> Generator[t.Assoc, None, None]:
        """Yield the assocs of every page of assoc_feed. limit is the size of a page."""
        request: dict[str, object] = {
            "from": from_,
            "via": via,
            "type": type,
            "high": high,
            "low": low,
            "where": where,
            "limit": limit,
            "cursor": cursor,
            "except_via": except_via,
            "except": except_,
            "to_where": to_where,
            "include": include,
            "budget": budget,
            "after": after,
            "strong": strong,
        }
        pages = self._state.pages(TABLE["assoc_feed"], request, "assocs", "next_cursor", timeout)
        return self._each(pages, t.Assoc._from_json)

    def assoc_top(
        self,
        *,
        type: str,
        window: timedelta | str | None = None,
        limit: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Ranked:
        """Get the ids with the longest lists, in a ranking that the schema declares."""
        request: dict[str, object] = {
            "type": type,
            "window": window,
            "limit": limit,
            "after": after,
            "strong": strong,
        }
        return t.Ranked._from_json(self._run(self._state.call(TABLE["assoc_top"], request, timeout)))

    def object_add(
        self,
        *,
        id: str | None = None,
        type: str,
        props: Mapping[str, object] | None = None,
        replace: bool | None = None,
        request_id: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.ObjectAddResponse:
        """Add an object."""
        request: dict[str, object] = {
            "id": id,
            "type": type,
            "props": props,
            "replace": replace,
            "request_id": request_id,
        }
        return t.ObjectAddResponse._from_json(self._run(self._state.call(TABLE["object_add"], request, timeout)))

    def object_get(
        self,
        *,
        id: str,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.ObjectGetResponse:
        """Get an object."""
        request: dict[str, object] = {
            "id": id,
            "after": after,
            "strong": strong,
        }
        return t.ObjectGetResponse._from_json(self._run(self._state.call(TABLE["object_get"], request, timeout)))

    def object_update(
        self,
        *,
        id: str,
        props: Mapping[str, object] | None = None,
        increment: Mapping[str, float] | None = None,
        request_id: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.ObjectUpdateResponse:
        """Set or increment properties of an object."""
        request: dict[str, object] = {
            "id": id,
            "props": props,
            "increment": increment,
            "request_id": request_id,
        }
        return t.ObjectUpdateResponse._from_json(self._run(self._state.call(TABLE["object_update"], request, timeout)))

    def object_delete(
        self,
        *,
        id: str,
        request_id: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.ObjectDeleteResponse:
        """Delete an id's object and its associations."""
        request: dict[str, object] = {
            "id": id,
            "request_id": request_id,
        }
        return t.ObjectDeleteResponse._from_json(self._run(self._state.call(TABLE["object_delete"], request, timeout)))

    def object_hide(
        self,
        *,
        id: str,
        request_id: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.ObjectHideResponse:
        """Take an id out of every list and count."""
        request: dict[str, object] = {
            "id": id,
            "request_id": request_id,
        }
        return t.ObjectHideResponse._from_json(self._run(self._state.call(TABLE["object_hide"], request, timeout)))

    def object_unhide(
        self,
        *,
        id: str,
        request_id: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.ObjectUnhideResponse:
        """Bring a hidden id back."""
        request: dict[str, object] = {
            "id": id,
            "request_id": request_id,
        }
        return t.ObjectUnhideResponse._from_json(self._run(self._state.call(TABLE["object_unhide"], request, timeout)))

    def object_purge(
        self,
        *,
        id: str,
        request_id: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.ObjectPurgeResponse:
        """Erase an id everywhere."""
        request: dict[str, object] = {
            "id": id,
            "request_id": request_id,
        }
        return t.ObjectPurgeResponse._from_json(self._run(self._state.call(TABLE["object_purge"], request, timeout)))

    def object_find(
        self,
        *,
        type: str,
        where: t.Where | None = None,
        order_by: str | None = None,
        descending: bool | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        scan: bool | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.ObjectPage:
        """Get a page of the objects whose properties match."""
        request: dict[str, object] = {
            "type": type,
            "where": where,
            "order_by": order_by,
            "descending": descending,
            "limit": limit,
            "cursor": cursor,
            "scan": scan,
            "after": after,
            "strong": strong,
        }
        return t.ObjectPage._from_json(self._run(self._state.call(TABLE["object_find"], request, timeout)))

    def iter_object_find(
        self,
        *,
        type: str,
        where: t.Where | None = None,
        order_by: str | None = None,
        descending: bool | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        scan: bool | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> Generator[t.GraphObject, None, None]:
        """Yield the objects of every page of object_find. limit is the size of a page."""
        request: dict[str, object] = {
            "type": type,
            "where": where,
            "order_by": order_by,
            "descending": descending,
            "limit": limit,
            "cursor": cursor,
            "scan": scan,
            "after": after,
            "strong": strong,
        }
        pages = self._state.pages(TABLE["object_find"], request, "objects", "next_cursor", timeout)
        return self._each(pages, t.GraphObject._from_json)

    def traverse(
        self,
        *,
        start: Sequence[str],
        steps: Sequence[t.Step] | None = None,
        return_: str | None = None,
        limit: int | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Traversed:
        """Walk the graph from some ids."""
        request: dict[str, object] = {
            "start": start,
            "steps": steps,
            "return": return_,
            "limit": limit,
            "budget": budget,
            "timeout": timeout,
            "after": after,
            "strong": strong,
        }
        return t.Traversed._from_json(self._run(self._state.call(TABLE["traverse"], request, timeout)))

    def shortest_path(
        self,
        *,
        from_: str,
        to: str,
        out: Sequence[str] | None = None,
        in_: Sequence[str] | None = None,
        both: Sequence[str] | None = None,
        where: t.Where | None = None,
        newest: int | None = None,
        high: datetime | str | None = None,
        low: datetime | str | None = None,
        max_depth: int | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.ShortestPathResponse:
        """Get the ids along a path with the fewest associations."""
        request: dict[str, object] = {
            "from": from_,
            "to": to,
            "out": out,
            "in": in_,
            "both": both,
            "where": where,
            "newest": newest,
            "high": high,
            "low": low,
            "max_depth": max_depth,
            "budget": budget,
            "timeout": timeout,
            "after": after,
            "strong": strong,
        }
        return t.ShortestPathResponse._from_json(self._run(self._state.call(TABLE["shortest_path"], request, timeout)))

    def gremlin(
        self,
        *,
        query: str,
        bindings: Mapping[str, object] | None = None,
        text: bool | None = None,
        budget: int | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.GremlinResult:
        """Run a query in Gremlin, which needs the role write if it writes."""
        request: dict[str, object] = {
            "query": query,
            "bindings": bindings,
            "text": text,
            "budget": budget,
            "timeout": timeout,
            "after": after,
            "strong": strong,
        }
        return t.GremlinResult._from_json(self._run(self._state.call(TABLE["gremlin"], request, timeout)))

    def batch(
        self,
        *,
        calls: Sequence[t.BatchCall],
        atomic: bool | None = None,
        require: Sequence[t.Requirement] | None = None,
        request_id: str | None = None,
        after: Sequence[str] | None = None,
        strong: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.BatchResponse:
        """Run up to 10,000 calls in order."""
        request: dict[str, object] = {
            "calls": calls,
            "atomic": atomic,
            "require": require,
            "request_id": request_id,
            "after": after,
            "strong": strong,
        }
        names = [name for call in calls for name in call]
        return t.BatchResponse._from_json(self._run(self._state.call(TABLE["batch"], request, timeout)), names)

    def schema_apply(
        self,
        *,
        vertices: Mapping[str, t.VertexTypeInput | t.VertexType] | None = None,
        edges: Mapping[str, t.EdgeTypeInput | t.EdgeType] | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.SchemaApplyResponse:
        """Add what a schema declares to the stored one."""
        request: dict[str, object] = {
            "vertices": vertices,
            "edges": edges,
        }
        return t.SchemaApplyResponse._from_json(self._run(self._state.call(TABLE["schema_apply"], request, timeout)))

    def schema_get(
        self,
        *,
        timeout: float | timedelta | None = None,
    ) -> t.Schema:
        """Get the stored schema."""
        request: dict[str, object] = {}
        return t.Schema._from_json(self._run(self._state.call(TABLE["schema_get"], request, timeout)))

    def stats(
        self,
        *,
        timeout: float | timedelta | None = None,
    ) -> t.Stats:
        """Count objects and associations by type."""
        request: dict[str, object] = {}
        return t.Stats._from_json(self._run(self._state.call(TABLE["stats"], request, timeout)))

    def check(
        self,
        *,
        timeout: float | timedelta | None = None,
    ) -> t.CheckReport:
        """Report where counts, inverses and lists disagree."""
        request: dict[str, object] = {}
        return t.CheckReport._from_json(self._run(self._state.call(TABLE["check"], request, timeout)))

    def check_caches(
        self,
        *,
        timeout: float | timedelta | None = None,
    ) -> t.CacheReport:
        """Report where the caches disagree with the database."""
        request: dict[str, object] = {}
        return t.CacheReport._from_json(self._run(self._state.call(TABLE["check_caches"], request, timeout)))

    def index_drop(
        self,
        *,
        type: str,
        index: str,
        timeout: float | timedelta | None = None,
    ) -> None:
        """Remove an index or a filter."""
        request: dict[str, object] = {
            "type": type,
            "index": index,
        }
        self._run(self._state.call(TABLE["index_drop"], request, timeout))

    def type_drop(
        self,
        *,
        type: str,
        kind: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.TypeChanged:
        """Remove a type with all its data."""
        request: dict[str, object] = {
            "type": type,
            "kind": kind,
        }
        return t.TypeChanged._from_json(self._run(self._state.call(TABLE["type_drop"], request, timeout)))

    def type_rename(
        self,
        *,
        type: str,
        new_name: str,
        kind: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.TypeChanged:
        """Give a type or an inverse another name."""
        request: dict[str, object] = {
            "type": type,
            "new_name": new_name,
            "kind": kind,
        }
        return t.TypeChanged._from_json(self._run(self._state.call(TABLE["type_rename"], request, timeout)))

    def job_list(
        self,
        *,
        timeout: float | timedelta | None = None,
    ) -> t.JobListResponse:
        """List the running jobs, and those that ended in the last week."""
        request: dict[str, object] = {}
        return t.JobListResponse._from_json(self._run(self._state.call(TABLE["job_list"], request, timeout)))

    def job_wait(
        self,
        *,
        id: str,
        timeout: float | timedelta | None = None,
    ) -> t.JobWaitResponse:
        """Get a job once it has ended."""
        request: dict[str, object] = {
            "id": id,
        }
        return t.JobWaitResponse._from_json(self._run(self._state.call(TABLE["job_wait"], request, timeout)))

    def job_cancel(
        self,
        *,
        id: str,
        timeout: float | timedelta | None = None,
    ) -> t.JobCancelResponse:
        """Stop a job, and start one that undoes its work."""
        request: dict[str, object] = {
            "id": id,
        }
        return t.JobCancelResponse._from_json(self._run(self._state.call(TABLE["job_cancel"], request, timeout)))

    def load_begin(
        self,
        *,
        type: str,
        edges: int | None = None,
        as_of: datetime | str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Load:
        """Start a bulk load of a type that has no associations."""
        request: dict[str, object] = {
            "type": type,
            "edges": edges,
            "as_of": as_of,
        }
        return t.Load._from_json(self._run(self._state.call(TABLE["load_begin"], request, timeout)))

    def load_part(
        self,
        *,
        job: str,
        number: int,
        halves: bytes,
        timeout: float | timedelta | None = None,
    ) -> t.Loaded:
        """Store the next sorted lists of a bulk load, out of sight."""
        request: dict[str, object] = {
            "job": job,
            "number": number,
            "halves": halves,
        }
        return t.Loaded._from_json(self._run(self._state.call(TABLE["load_part"], request, timeout)))

    def load_end(
        self,
        *,
        job: str,
        abandon: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Loaded:
        """Show all of a bulk load at once, or abandon it."""
        request: dict[str, object] = {
            "job": job,
            "abandon": abandon,
        }
        return t.Loaded._from_json(self._run(self._state.call(TABLE["load_end"], request, timeout)))

    def usage(
        self,
        *,
        timeout: float | timedelta | None = None,
    ) -> t.Usage:
        """Get what the tenant uses, with its quotas."""
        request: dict[str, object] = {}
        return t.Usage._from_json(self._run(self._state.call(TABLE["usage"], request, timeout)))

    def watch(
        self,
        *,
        after: str | Sequence[str] | None = None,
        since: datetime | str | None = None,
        types: Sequence[str] | None = None,
        timeout: float | timedelta | None = None,
    ) -> Generator[t.Commit, None, None]:
        """Follow every commit, a line for each."""
        request: dict[str, object] = {
            "after": after,
            "since": since,
            "types": types,
        }
        return self._each(self._state.watch(TABLE["watch"], request, timeout), t.Commit._from_json)

    def object_export(
        self,
        *,
        id: str,
        private: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> Generator[t.GraphElement, None, None]:
        """Get all that is stored about an id and what it owns."""
        request: dict[str, object] = {
            "id": id,
            "private": private,
        }
        return self._each(self._state.export(TABLE["object_export"], request, timeout), t.GraphElement._from_json)

    def export_graph(
        self,
        *,
        tags: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> Generator[t.GraphElement, None, None]:
        """Get every object, and then every association."""
        request: dict[str, object] = {
            "tags": tags,
        }
        return self._each(self._state.export(TABLE["export_graph"], request, timeout), t.GraphElement._from_json)

    def export_edges(
        self,
        *,
        type: str,
        id: str | None = None,
        hidden: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> Generator[t.Assoc, None, None]:
        """Get every association of a type."""
        request: dict[str, object] = {
            "type": type,
            "id": id,
            "hidden": hidden,
        }
        return self._each(self._state.export(TABLE["export_edges"], request, timeout), t.Assoc._from_json)

    def backup(self, file: Writable, *, timeout: float | timedelta | None = None) -> str:
        """Write a backup of the tenant to a file, and return the token of its moment."""
        return self._run(self._state.download(TABLE["backup"], file, timeout))

    def restore(self, file: Readable, *, replace: bool = False, timeout: float | timedelta | None = None) -> t.BackupInfo:
        """Make the tenant what a backup file holds."""
        return t.BackupInfo._from_json(self._run(self._state.upload(TABLE["restore"], file, replace, timeout)))

    def tenant_create(
        self,
        *,
        name: str,
        shards: int | None = None,
        databases: Sequence[str] | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Tenant:
        """Add a tenant."""
        request: dict[str, object] = {
            "name": name,
            "shards": shards,
            "databases": databases,
        }
        return t.Tenant._from_json(self._run(self._state.call(TABLE["tenant_create"], request, timeout)))

    def tenant_extend(
        self,
        *,
        name: str,
        database: str,
        shards: int | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Tenant:
        """Give a tenant one more database."""
        request: dict[str, object] = {
            "name": name,
            "database": database,
            "shards": shards,
        }
        return t.Tenant._from_json(self._run(self._state.call(TABLE["tenant_extend"], request, timeout)))

    def tenant_move(
        self,
        *,
        name: str,
        number: int | None = None,
        database: str | None = None,
        shards: int | None = None,
        repoint: bool | None = None,
        cancel: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Tenant:
        """Move or reshard one of a tenant's databases, while it is in use."""
        request: dict[str, object] = {
            "name": name,
            "number": number,
            "database": database,
            "shards": shards,
            "repoint": repoint,
            "cancel": cancel,
        }
        return t.Tenant._from_json(self._run(self._state.call(TABLE["tenant_move"], request, timeout)))

    def tenant_list(
        self,
        *,
        timeout: float | timedelta | None = None,
    ) -> t.TenantListResponse:
        """List the tenants."""
        request: dict[str, object] = {}
        return t.TenantListResponse._from_json(self._run(self._state.call(TABLE["tenant_list"], request, timeout)))

    def tenant_set(
        self,
        *,
        name: str,
        reads_per_second: int | None = None,
        writes_per_second: int | None = None,
        stored_bytes: int | None = None,
        connections: int | None = None,
        cache_bytes: int | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Tenant:
        """Change a tenant's quotas."""
        request: dict[str, object] = {
            "name": name,
            "reads_per_second": reads_per_second,
            "writes_per_second": writes_per_second,
            "stored_bytes": stored_bytes,
            "connections": connections,
            "cache_bytes": cache_bytes,
        }
        return t.Tenant._from_json(self._run(self._state.call(TABLE["tenant_set"], request, timeout)))

    def tenant_route(
        self,
        *,
        name: str,
        type: str | None = None,
        cluster: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Tenant:
        """Have a cluster serve a tenant, or one of its edge types."""
        request: dict[str, object] = {
            "name": name,
            "type": type,
            "cluster": cluster,
        }
        return t.Tenant._from_json(self._run(self._state.call(TABLE["tenant_route"], request, timeout)))

    def cluster_status(
        self,
        *,
        timeout: float | timedelta | None = None,
    ) -> t.ClusterStatus:
        """Describe the nodes of the cluster, and where each tenant is served."""
        request: dict[str, object] = {}
        return t.ClusterStatus._from_json(self._run(self._state.call(TABLE["cluster_status"], request, timeout)))

    def tenant_suspend(
        self,
        *,
        name: str,
        timeout: float | timedelta | None = None,
    ) -> t.Tenant:
        """Stop serving a tenant."""
        request: dict[str, object] = {
            "name": name,
        }
        return t.Tenant._from_json(self._run(self._state.call(TABLE["tenant_suspend"], request, timeout)))

    def tenant_resume(
        self,
        *,
        name: str,
        timeout: float | timedelta | None = None,
    ) -> t.Tenant:
        """Serve a suspended tenant again."""
        request: dict[str, object] = {
            "name": name,
        }
        return t.Tenant._from_json(self._run(self._state.call(TABLE["tenant_resume"], request, timeout)))

    def tenant_delete(
        self,
        *,
        name: str,
        timeout: float | timedelta | None = None,
    ) -> None:
        """Remove a tenant for good, with its data and its keys."""
        request: dict[str, object] = {
            "name": name,
        }
        self._run(self._state.call(TABLE["tenant_delete"], request, timeout))

    def key_create(
        self,
        *,
        role: str,
        tenant: str | None = None,
        name: str | None = None,
        expires: datetime | str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Key:
        """Make a key, whose secret is given this once."""
        request: dict[str, object] = {
            "role": role,
            "tenant": tenant,
            "name": name,
            "expires": expires,
        }
        return t.Key._from_json(self._run(self._state.call(TABLE["key_create"], request, timeout)))

    def key_list(
        self,
        *,
        tenant: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.KeyListResponse:
        """List the keys, without their secrets."""
        request: dict[str, object] = {
            "tenant": tenant,
        }
        return t.KeyListResponse._from_json(self._run(self._state.call(TABLE["key_list"], request, timeout)))

    def key_revoke(
        self,
        *,
        id: str,
        timeout: float | timedelta | None = None,
    ) -> t.Key:
        """End a key for good."""
        request: dict[str, object] = {
            "id": id,
        }
        return t.Key._from_json(self._run(self._state.call(TABLE["key_revoke"], request, timeout)))

    def limits_get(
        self,
        *,
        timeout: float | timedelta | None = None,
    ) -> t.Limits:
        """Get the limits that protect the databases."""
        request: dict[str, object] = {}
        return t.Limits._from_json(self._run(self._state.call(TABLE["limits_get"], request, timeout)))

    def limits_set(
        self,
        *,
        queries: int | None = None,
        queue: int | None = None,
        wait_ms: int | None = None,
        edge_queue: int | None = None,
        log_retention_ms: int | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Limits:
        """Change those limits."""
        request: dict[str, object] = {
            "queries": queries,
            "queue": queue,
            "wait_ms": wait_ms,
            "edge_queue": edge_queue,
            "log_retention_ms": log_retention_ms,
        }
        return t.Limits._from_json(self._run(self._state.call(TABLE["limits_set"], request, timeout)))

    def catalog_types(
        self,
        *,
        timeout: float | timedelta | None = None,
    ) -> t.TypeDefs:
        """Get every definition of a type."""
        request: dict[str, object] = {}
        return t.TypeDefs._from_json(self._run(self._state.call(TABLE["catalog_types"], request, timeout)))

    def catalog_define_types(
        self,
        *,
        enum_defs: Sequence[t.EnumDefInput | t.EnumDef] | None = None,
        struct_defs: Sequence[t.StructDefInput | t.StructDef] | None = None,
        classification_defs: Sequence[t.ClassificationDefInput | t.ClassificationDef] | None = None,
        entity_defs: Sequence[t.EntityDefInput | t.EntityDef] | None = None,
        relationship_defs: Sequence[t.RelationshipDefInput | t.RelationshipDef] | None = None,
        mode: str | None = None,
        patches: Sequence[t.TypePatch] | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.TypeDefs:
        """Add definitions of types, or change them."""
        request: dict[str, object] = {
            "enumDefs": enum_defs,
            "structDefs": struct_defs,
            "classificationDefs": classification_defs,
            "entityDefs": entity_defs,
            "relationshipDefs": relationship_defs,
            "mode": mode,
            "patches": patches,
        }
        return t.TypeDefs._from_json(self._run(self._state.call(TABLE["catalog_define_types"], request, timeout)))

    def catalog_drop_types(
        self,
        *,
        names: Sequence[str],
        timeout: float | timedelta | None = None,
    ) -> None:
        """Remove definitions of types."""
        request: dict[str, object] = {
            "names": names,
        }
        self._run(self._state.call(TABLE["catalog_drop_types"], request, timeout))

    def catalog_upsert(
        self,
        *,
        entities: Sequence[t.EntityInput | t.Entity],
        partial: bool | None = None,
        create_only: bool | None = None,
        classifications: str | None = None,
        import_: bool | None = None,
        keep_annotations: bool | None = None,
        sync: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Mutations:
        """Create entities or update them, all or none."""
        request: dict[str, object] = {
            "entities": entities,
            "partial": partial,
            "createOnly": create_only,
            "classifications": classifications,
            "import": import_,
            "keepAnnotations": keep_annotations,
            "sync": sync,
        }
        return t.Mutations._from_json(self._run(self._state.call(TABLE["catalog_upsert"], request, timeout)))

    def catalog_get(
        self,
        *,
        refs: Sequence[t.EntityRefInput | t.EntityRef],
        skip_missing: bool | None = None,
        headers: bool | None = None,
        children: str | None = None,
        no_relationships: bool | None = None,
        most_related: int | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Entities:
        """Get entities."""
        request: dict[str, object] = {
            "refs": refs,
            "skipMissing": skip_missing,
            "headers": headers,
            "children": children,
            "noRelationships": no_relationships,
            "mostRelated": most_related,
        }
        return t.Entities._from_json(self._run(self._state.call(TABLE["catalog_get"], request, timeout)))

    def catalog_related(
        self,
        *,
        ref: t.EntityRefInput | t.EntityRef,
        attribute: str,
        attributes: Sequence[str] | None = None,
        offset: int | None = None,
        limit: int | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.RelatedPage:
        """Get a page of one relationship attribute."""
        request: dict[str, object] = {
            "ref": ref,
            "attribute": attribute,
            "attributes": attributes,
            "offset": offset,
            "limit": limit,
        }
        return t.RelatedPage._from_json(self._run(self._state.call(TABLE["catalog_related"], request, timeout)))

    def catalog_delete(
        self,
        *,
        refs: Sequence[t.EntityRefInput | t.EntityRef],
        timeout: float | timedelta | None = None,
    ) -> t.Mutations:
        """Mark entities and their children as deleted."""
        request: dict[str, object] = {
            "refs": refs,
        }
        return t.Mutations._from_json(self._run(self._state.call(TABLE["catalog_delete"], request, timeout)))

    def catalog_purge(
        self,
        *,
        guids: Sequence[str],
        timeout: float | timedelta | None = None,
    ) -> t.Mutations:
        """Remove deleted entities for good."""
        request: dict[str, object] = {
            "guids": guids,
        }
        return t.Mutations._from_json(self._run(self._state.call(TABLE["catalog_purge"], request, timeout)))

    def catalog_label(
        self,
        *,
        ref: t.EntityRefInput | t.EntityRef,
        clear: bool | None = None,
        add: Sequence[str] | None = None,
        remove: Sequence[str] | None = None,
        timeout: float | timedelta | None = None,
    ) -> None:
        """Change an entity's labels."""
        request: dict[str, object] = {
            "ref": ref,
            "clear": clear,
            "add": add,
            "remove": remove,
        }
        self._run(self._state.call(TABLE["catalog_label"], request, timeout))

    def catalog_classify(
        self,
        *,
        refs: Sequence[t.EntityRefInput | t.EntityRef],
        add: Sequence[t.ClassificationInput | t.Classification] | None = None,
        update: Sequence[t.ClassificationInput | t.Classification] | None = None,
        put: Sequence[t.ClassificationInput | t.Classification] | None = None,
        remove: Sequence[str] | None = None,
        timeout: float | timedelta | None = None,
    ) -> None:
        """Change the classifications of entities."""
        request: dict[str, object] = {
            "refs": refs,
            "add": add,
            "update": update,
            "put": put,
            "remove": remove,
        }
        self._run(self._state.call(TABLE["catalog_classify"], request, timeout))

    def catalog_audit(
        self,
        *,
        guid: str,
        offset: int | None = None,
        limit: int | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.AuditTrail:
        """Get a page of an entity's audit trail."""
        request: dict[str, object] = {
            "guid": guid,
            "offset": offset,
            "limit": limit,
        }
        return t.AuditTrail._from_json(self._run(self._state.call(TABLE["catalog_audit"], request, timeout)))

    def catalog_relate(
        self,
        *,
        relationships: Sequence[t.RelationshipInput | t.Relationship],
        update: bool | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Relationships:
        """Create relationships or update them."""
        request: dict[str, object] = {
            "relationships": relationships,
            "update": update,
        }
        return t.Relationships._from_json(self._run(self._state.call(TABLE["catalog_relate"], request, timeout)))

    def catalog_get_relationship(
        self,
        *,
        guid: str,
        timeout: float | timedelta | None = None,
    ) -> t.Relationship:
        """Get a relationship."""
        request: dict[str, object] = {
            "guid": guid,
        }
        return t.Relationship._from_json(self._run(self._state.call(TABLE["catalog_get_relationship"], request, timeout)))

    def catalog_unrelate(
        self,
        *,
        guids: Sequence[str],
        timeout: float | timedelta | None = None,
    ) -> None:
        """Remove relationships."""
        request: dict[str, object] = {
            "guids": guids,
        }
        self._run(self._state.call(TABLE["catalog_unrelate"], request, timeout))

    def catalog_lineage(
        self,
        *,
        ref: t.EntityRefInput | t.EntityRef,
        direction: str | None = None,
        depth: int | None = None,
        direct_only: bool | None = None,
        include_deleted: bool | None = None,
        budget: int | None = None,
        cursor: str | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.LineageGraph:
        """Get what an entity comes from, and what comes from it."""
        request: dict[str, object] = {
            "ref": ref,
            "direction": direction,
            "depth": depth,
            "directOnly": direct_only,
            "includeDeleted": include_deleted,
            "budget": budget,
            "cursor": cursor,
        }
        return t.LineageGraph._from_json(self._run(self._state.call(TABLE["catalog_lineage"], request, timeout)))

    def catalog_search(
        self,
        *,
        text: str | None = None,
        types: Sequence[str] | None = None,
        exact_types: bool | None = None,
        classification: str | None = None,
        exact_classification: bool | None = None,
        label: str | None = None,
        term: str | None = None,
        where: t.Filter | None = None,
        classification_where: t.Filter | None = None,
        include_deleted: bool | None = None,
        attributes: Sequence[str] | None = None,
        sort_by: str | None = None,
        descending: bool | None = None,
        limit: int | None = None,
        offset: int | None = None,
        cursor: str | None = None,
        count_to: int | None = None,
        timeout: float | timedelta | None = None,
    ) -> t.Matches:
        """Get a page of the entities that match."""
        request: dict[str, object] = {
            "text": text,
            "types": types,
            "exactTypes": exact_types,
            "classification": classification,
            "exactClassification": exact_classification,
            "label": label,
            "term": term,
            "where": where,
            "classificationWhere": classification_where,
            "includeDeleted": include_deleted,
            "attributes": attributes,
            "sortBy": sort_by,
            "descending": descending,
            "limit": limit,
            "offset": offset,
            "cursor": cursor,
            "countTo": count_to,
        }
        return t.Matches._from_json(self._run(self._state.call(TABLE["catalog_search"], request, timeout)))

    def iter_catalog_search(
        self,
        *,
        text: str | None = None,
        types: Sequence[str] | None = None,
        exact_types: bool | None = None,
        classification: str | None = None,
        exact_classification: bool | None = None,
        label: str | None = None,
        term: str | None = None,
        where: t.Filter | None = None,
        classification_where: t.Filter | None = None,
        include_deleted: bool | None = None,
        attributes: Sequence[str] | None = None,
        sort_by: str | None = None,
        descending: bool | None = None,
        limit: int | None = None,
        offset: int | None = None,
        cursor: str | None = None,
        count_to: int | None = None,
        timeout: float | timedelta | None = None,
    ) -> Generator[t.EntityHeader, None, None]:
        """Yield the entities of every page of catalog_search. limit is the size of a page."""
        request: dict[str, object] = {
            "text": text,
            "types": types,
            "exactTypes": exact_types,
            "classification": classification,
            "exactClassification": exact_classification,
            "label": label,
            "term": term,
            "where": where,
            "classificationWhere": classification_where,
            "includeDeleted": include_deleted,
            "attributes": attributes,
            "sortBy": sort_by,
            "descending": descending,
            "limit": limit,
            "offset": offset,
            "cursor": cursor,
            "countTo": count_to,
        }
        pages = self._state.pages(TABLE["catalog_search"], request, "entities", "nextCursor", timeout)
        return self._each(pages, t.EntityHeader._from_json)

    def catalog_ingest(
        self,
        *,
        events: Sequence[Mapping[str, object]],
        timeout: float | timedelta | None = None,
    ) -> t.Ingested:
        """Take OpenLineage events."""
        request: dict[str, object] = {
            "events": events,
        }
        return t.Ingested._from_json(self._run(self._state.call(TABLE["catalog_ingest"], request, timeout)))

    def catalog_check(
        self,
        *,
        timeout: float | timedelta | None = None,
    ) -> t.CheckReport:
        """Report where the catalogue disagrees with itself."""
        request: dict[str, object] = {}
        return t.CheckReport._from_json(self._run(self._state.call(TABLE["catalog_check"], request, timeout)))
