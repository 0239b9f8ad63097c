import java.io.File;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.storm.Config;
import org.apache.storm.LocalCluster;
import org.apache.storm.shade.org.apache.zookeeper.server.NIOServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.ShellBolt;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.IRichBolt;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;

/** Sends records through two tasks of the bolt that the arguments start, and succeeds once all are acknowledged. */
public class Topology {
    static final int RECORDS = 1000, KEYS = 100;
    static final CountDownLatch unacknowledged = new CountDownLatch(RECORDS);

    /** Emits what Storm's Kafka spout would. The last record of each even key is a null, and record 1 is bad. */
    public static class Records extends BaseRichSpout {
        final ConcurrentLinkedQueue<Long> due = new ConcurrentLinkedQueue<>();
        SpoutOutputCollector collector;

        public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector collector) {
            this.collector = collector;
            for (long offset = 0; offset < RECORDS; offset++) due.add(offset);
        }

        public void nextTuple() {
            Long offset = due.poll();
            if (offset == null) return;
            String value = offset == 1 ? "{" : offset >= RECORDS - KEYS && offset % 2 == 0 ? null : "{\"\u00e9\":" + offset + "}";
            collector.emit(new Values("orders", 0, offset, "k" + offset % KEYS, value), offset);
        }

        public void ack(Object offset) { unacknowledged.countDown(); }

        public void fail(Object offset) { due.add((Long) offset); }

        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("topic", "partition", "offset", "key", "value"));
        }
    }

    public static class Sink extends ShellBolt implements IRichBolt {
        Sink(String... command) {
            super(command);
            changeChildCWD(false);
        }

        public void declareOutputFields(OutputFieldsDeclarer declarer) {}

        public Map<String, Object> getComponentConfiguration() { return Map.of(Config.TOPOLOGY_TICK_TUPLE_FREQ_SECS, 1); }
    }

    public static void main(String[] command) throws Exception {
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("records", new Records());
        builder.setBolt("sink", new Sink(command), 2).fieldsGrouping("records", new Fields("key"));
        LocalCluster cluster = new LocalCluster.Builder()
            .withDaemonConf(Config.STORM_ZOOKEEPER_SERVERS, List.of("127.0.0.1"))
            .withDaemonConf(Config.STORM_ZOOKEEPER_PORT, startZooKeeper())
            .build();
        cluster.submitTopology("test", new Config(), builder.createTopology());
        // The bolts end with their input, which is quicker than the cluster's own shutdown.
        Runtime.getRuntime().halt(unacknowledged.await(3, TimeUnit.MINUTES) ? 0 : 1);
    }

    /** Returns a free port of the loopback interface. LocalCluster's own ZooKeeper would listen on all. */
    static int startZooKeeper() throws Exception {
        File dir = Files.createTempDirectory("zookeeper").toFile();
        NIOServerCnxnFactory listener = new NIOServerCnxnFactory();
        listener.configure(new InetSocketAddress("127.0.0.1", 0), 0);
        listener.startup(new ZooKeeperServer(dir, dir, 2000));
        return listener.getLocalPort();
    }
}
