"""Writes the Parquet files of this folder. It needs pyarrow, and pyspark for spark-*.parquet."""
import datetime as dt, decimal, glob, shutil, sys, tempfile, uuid
import pyarrow as pa, pyarrow.parquet as pq

D = decimal.Decimal


def write(name, columns, **options):
    table = pa.table({key: pa.array(values, kind) for key, (kind, values) in columns.items()})
    pq.write_table(table, name + ".parquet", store_schema=False, write_statistics=False, **options)


def arrow():
    write("types", {
        "bool": (pa.bool_(), [True, False, None]),
        "i8": (pa.int8(), [-128, 127, None]),
        "i64": (pa.int64(), [-2**63, 2**53 + 1, None]),
        "u32": (pa.uint32(), [2**32 - 1, 0, None]),
        "u64": (pa.uint64(), [2**64 - 1, 0, None]),
        "f16": (pa.float16(), [-1.5, 2**-24, None]),
        "f32": (pa.float32(), [0.1, 3, None]),
        "f64": (pa.float64(), [1e300, float("nan"), float("inf")]),
        "d9": (pa.decimal128(9, 4), [D("-0.0012"), D("12345.6700"), None]),
        "d38": (pa.decimal128(38, 2), [D("-123456789012345678901234567890123456.78"), D("-0.01"), None]),
        "text": (pa.string(), ['é"\n', "", None]),
        "bytes": (pa.binary(), [b"abc", b"", None]),
        "uuid": (pa.uuid(), [uuid.UUID("00112233-4455-6677-8899-aabbccddeeff").bytes, None, None]),
        "json": (pa.json_(), ['{"a":\n[1]}', "2", None]),
        "date": (pa.date32(), [dt.date(1, 1, 1), dt.date(2024, 2, 29), None]),
        "time": (pa.time64("us"), [dt.time(9, 5, 0, 120), dt.time(0), None]),
        "ms": (pa.timestamp("ms", "UTC"), [-1, 1706691900000, None]),
        "us": (pa.timestamp("us"), [-1, 253402300799999999, None]),
        "ns": (pa.timestamp("ns", "UTC"), [1, None, None]),
        "none": (pa.null(), [None] * 3),
    }, store_decimal_as_integer=True)
    point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
    write("nested", {
        "lists": (pa.list_(pa.list_(pa.int32())), [[[1, None], [], None, [2]], [], None]),
        "points": (pa.list_(point), [[{"x": 1, "tags": ["a", "b"]}, None, {}], None, [{"tags": []}]]),
        "map": (pa.map_(pa.int32(), point), [[(1, {"x": 2}), (3, None)], [], None]),
    }, row_group_size=2, data_page_version="2.0")
    for codec in ["gzip", "brotli", "zstd", "lz4"]:
        write("codec-" + codec, {"s": (pa.string(), ["ab" * 20])}, compression=codec, use_dictionary=False)


def spark():
    from pyspark.sql import SparkSession
    session = (SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
               .config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
               .config("spark.sql.session.timeZone", "UTC").config("spark.sql.parquet.writeLegacyFormat", "true")
               .config("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY").getOrCreate())
    rows = session.sql("""
        select array(1, 2) two, array('a', null) three, array(named_struct('x', 1)) structs, array(array(1), array(2, 3)) lists,
          map('k', 1.5D) map, -12.30 decimal, timestamp'1969-12-31 23:59:59.000001' int96, day
        from values (date'2024-01-31'), (date'1000-01-01') t(day)""")
    with tempfile.TemporaryDirectory() as folder:
        rows.coalesce(1).write.option("compression", "lz4").parquet(folder + "/out")
        shutil.copy(glob.glob(folder + "/out/part-*")[0], "spark-legacy.parquet")


for maker in sys.argv[1:] or ["arrow", "spark"]:
    globals()[maker]()
