# shellcheck shell=bash
# What tools/opensearch and tools/elasticsearch share. Each sets `product` and defines
#   install VERSION   which sets `home` and `jdk_home`
#   configure         which may add to the files in $dir/config
#   environment FLAGS which exports the JVM flags and what the server's start script reads
# and then calls `main "$@"`.
# A caller may add lines to the YAML settings in SERVER_SETTINGS, and JVM flags in SERVER_JAVA_OPTS.
# SERVER_DISCOVERY takes the place of the lines that make the server a cluster of its own.

# install_test_distribution VERSION is an `install` of the makers' smallest distribution, from Maven Central into $cache.
install_test_distribution() {
  local jdk=${ELASTICSEARCH_CACHE:-/var/tmp/elasticsearch-installs}/jdk-21 # serves both products
  home=$cache/$product-$1 jdk_home=$jdk/lib/jvm
  [ -x "$jdk_home/bin/java" ] || micromamba create -y -q -p "$jdk" -c conda-forge openjdk=21 >&2
  [ -d "$home" ] && return
  mkdir -p "$cache"
  local download; download=$(mktemp -d "$cache/download-XXXXXX")
  (
    trap 'rm -rf "$download"' EXIT
    cd "$download"
    mvn -q -B dependency:copy -DoutputDirectory="$download" \
      -Dartifact="org.$product.distribution.integ-test-zip:$product:$1:zip" >&2
    unzip -q "$product-$1.zip"
    chmod -R a+rX "$product-$1"
    mv -T "$product-$1" "$home" || [ -d "$home" ] # another run may have got there first
  )
}

start() {
  local port=$2 as=()
  if (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then echo "the port $port is in use" >&2; exit 1; fi
  install "$1"
  mkdir -p "$3"/{data,logs,repo,tmp}; dir=$(realpath "$3")
  rm -rf "$dir/config"; cp -r "$home/config" "$dir/config"
  sed -i -e '/Xlog:gc/d' -e '/HeapDump/d' -e "s|logs/|$dir/logs/|" "$dir/config/jvm.options"
  cat > "$dir/config/$product.yml" <<YAML
${SERVER_DISCOVERY:-cluster.name: reference-$port
discovery.type: single-node}
network.host: 127.0.0.1
http.port: $port
transport.port: $((port + 100))
path: {data: $dir/data, logs: $dir/logs, repo: [$dir/repo]}
cluster.routing.allocation.disk.threshold_enabled: false
node.attr.testattr: test
${SERVER_SETTINGS:-}
YAML
  configure
  printf '{"product":"%s","version":"%s","url":"http://127.0.0.1:%s","repo_root":"%s","home":"%s","java_home":"%s"}\n' \
    "$product" "$1" "$port" "$dir/repo" "$home" "$jdk_home" > "$dir/server.json"
  if [ "$(id -u)" = 0 ]; then
    chown -R nobody "$dir"; as=(setpriv --reuid nobody --regid nogroup --clear-groups)
  fi
  environment "-Xms${4:-1g} -Xmx${4:-1g} ${SERVER_JAVA_OPTS:-}"
  setsid "${as[@]}" "$home/bin/$product" -p "$dir/pid" >"$dir/logs/stdout" 2>&1 </dev/null &
  for _ in $(seq 600); do
    curl -fs --noproxy '*' "127.0.0.1:$port/_cluster/health?wait_for_status=yellow&timeout=1s" >/dev/null && return
    kill -0 $! 2>/dev/null || break
    sleep 0.25
  done
  tail -20 "$dir/logs/stdout" >&2; echo "$product did not start" >&2; exit 1
}

stop() {
  local pid; pid=$(cat "$1/pid" 2>/dev/null) || return 0
  kill "$pid" 2>/dev/null || return 0
  # The file goes at once, while the server still has its ports and writes to its folder.
  while [[ $(ps -o stat= -p "$pid") == [^Z]* ]]; do sleep 0.1; done
}

main() {
  case ${1:-} in
    start | stop) "$@" ;;
    home) install "$2"; echo "$home" ;;
    java) install "$2"; echo "$jdk_home" ;;
    *) sed -n '2,/^set /s/^# \?//p' "$0" >&2; exit 2 ;;
  esac
}
