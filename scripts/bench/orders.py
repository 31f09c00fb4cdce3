"""Tables of orders, in CSV, JSON and Parquet files that DuckDB writes."""

from pathlib import Path

from bench.cache import cached_folder
from bench.peers.duckdb_script import connect


def short_rows(count: int) -> str:
    """Eight short text columns, with some nulls, commas, quote marks and text that is not ASCII."""
    return f"""
        SELECT 'A-' || (10000000 + n) AS order_id,
               'customer' || r % 1000003 || '@example.com' AS email,
               ['São Paulo', 'Zürich', 'Leeds', 'Austin', '東京', 'Lyon', 'Oslo'][1 + r % 7]
                   AS city,
               'SKU-' || (10000000 + r % 89999999) AS sku,
               (1 + r % 19)::VARCHAR AS quantity,
               (r % 499) || '.' || (10 + r % 89) AS price,
               (DATE '2025-01-01' + (r % 367)::INTEGER)::VARCHAR AS ordered_on,
               ['gift wrap', 'call first', 'front desk, floor 2', 'the 24" one', 'fragile',
                'before noon', 'gate code 4', 'none', NULL, NULL, NULL][1 + r % 11] AS note
        FROM (SELECT n, (md5_number_lower(n::VARCHAR) >> 1)::BIGINT AS r FROM range({count}) t(n))
    """


def long_rows(count: int) -> str:
    """A ninth column, of a kilobyte that hardly compresses, and that no two rows share."""
    return f"""
        WITH noise AS MATERIALIZED (
            SELECT list(text ORDER BY n) AS texts FROM (
                SELECT n, string_agg(to_base64(unhex(sha256(n || '-' || part))), '' ORDER BY part)
                          AS text
                FROM range(1000) a(n), range(23) b(part) GROUP BY n))
        SELECT *, order_id || (SELECT texts FROM noise)[1 + order_id[3:]::BIGINT % 1000] AS document
        FROM ({short_rows(count)})
    """


def table_file(cache: Path, name: str, query: str, options: str) -> Path:
    """`options` are those of COPY. The file is alone in its folder."""

    def fill(folder: Path) -> None:
        with connect() as database:
            database.execute("SET temp_directory = ?", [str(folder / "spill")])
            database.execute(f"COPY ({query}) TO ? ({options})", [str(folder / name)])

    return cached_folder(cache, name.replace(".", "-"), query + options, fill) / name
