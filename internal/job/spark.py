"""Runs a stage of a shardsmith job on Spark. Its folder has the program, the plan and the stage, and gets the output."""
import contextlib
import json
import os
import pathlib
import subprocess
import tempfile
import threading

from pyspark import SparkContext, SparkFiles

folder = pathlib.Path(__file__).resolve().parent
stage = json.loads((folder / "stage.json").read_text(encoding="utf-8"))


def task(command):
    """Like RDD.pipe, but it passes bytes, keeps the executor's environment, and says why a task failed."""

    def run(lines):
        env = dict(os.environ, **dict(variable.split("=", 1) for variable in stage.get("env", [])))
        args = [SparkFiles.get("shardsmith"), "job", command, "--plan", SparkFiles.get("plan.json")]
        failures = []

        def feed():
            try:
                with contextlib.suppress(BrokenPipeError), child.stdin:
                    child.stdin.writelines(lines)
            except BaseException as failure:  # To the child, a failed shuffle looks like the end of its input.
                failures.append(failure)
                child.kill()

        with tempfile.TemporaryFile() as messages:
            child = subprocess.Popen(args, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages, env=env, bufsize=1 << 20)
            feeder = threading.Thread(target=feed, daemon=True)
            feeder.start()
            try:
                yield from child.stdout
                child.wait()
            finally:
                child.kill()
            feeder.join()
            if failures:
                raise failures[0]
            if child.returncode:
                messages.seek(0)
                raise RuntimeError(f"exit status {child.returncode}: {messages.read()[-4000:].decode(errors='replace')}")

    return run


with SparkContext() as spark, open(folder / "output", "wb") as output:
    for name in "shardsmith", "plan.json":
        spark.addFile(str(folder / name))
    numbers = [b"%d\n" % number for number in range(stage["mappers"])]
    result = spark.parallelize(numbers, len(numbers)).mapPartitions(task(stage["map"]))
    if stage["reduce"]:
        keyed = result.keyBy(lambda line: int(line[: stage["key_digits"]]))
        result = keyed.repartitionAndSortWithinPartitions(stage["reducers"], int).values().mapPartitions(task(stage["reduce"]))
    output.writelines(result.collect())  # It has one attempt at each task.
