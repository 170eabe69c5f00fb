"""Rows that claim the same URL."""

import numpy as np
import pyarrow as pa

from sitecanon.build.table import PageTable

_BYTES_FOR_A_CLAIM = 8
_SETTLED_AT_ONCE = 300_000


def mark_duplicates(table: PageTable) -> None:
    """Of the rows that build one URL by one template, the first by `order` owns it, even if it is excluded.

    The rest of the ordering is `Page.precedence`. Hashes find the few suspects, a slice of them at a time.
    """
    work = table.workspace
    slices = work.threads + sum(part.rows for part in table.parts) * _BYTES_FOR_A_CLAIM // (2 * work.piece_bytes)

    def repeated(index: int) -> np.ndarray:
        low, high = np.uint64(2**64 * index // slices), np.uint64(2**64 * (index + 1) // slices - 1)
        claims = np.concatenate([np.empty(0, np.uint64), *(part.claims(low, high) for part in table.parts)])
        claims.sort()
        return np.unique(claims[1:][claims[1:] == claims[:-1]])

    suspects = np.concatenate(list(work.map(repeated, range(slices))))
    for start in range(0, len(suspects), _SETTLED_AT_ONCE):
        with work.cursor(repeated=pa.table({"claim": suspects[start : start + _SETTLED_AT_ONCE]})) as cursor:
            cursor.execute("""
                INSERT INTO outranked
                WITH losers AS (
                    SELECT route, locale, row_number FROM pages SEMI JOIN repeated ON hash(path) = repeated.claim
                    WHERE number = 1
                    QUALIFY row_number() OVER (
                        PARTITION BY form, path
                        ORDER BY order_number, order_text, reason IS NULL, last_number DESC,
                                 length(version_of) NULLS FIRST, version_of, locale, lastmod DESC, extensions) > 1)
                SELECT route, locale, row_number, number, 'duplicate'
                FROM pages SEMI JOIN losers USING (route, locale, row_number)""")
