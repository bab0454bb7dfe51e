package keystress.load;

import java.io.PrintStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;

/** A cluster in one JVM. It prints the URL of its REST API and the bytes of its heap, and takes jobs there. */
public final class LocalCluster {
    private LocalCluster() {}

    /** The arguments are Flink's options, as name=value. */
    public static void main(String[] args) throws Exception {
        PrintStream out = System.out;
        // A function that prints each record would fill the disk.
        System.setOut(new PrintStream(PrintStream.nullOutputStream()));
        Configuration config = new Configuration();
        for (String arg : args) {
            String[] nameAndValue = arg.split("=", 2);
            config.setString(nameAndValue[0], nameAndValue[1]);
        }
        MiniCluster cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setNumSlotsPerTaskManager(config.get(TaskManagerOptions.NUM_TASK_SLOTS))
                .setCommonBindAddress(config.get(TaskManagerOptions.BIND_HOST))
                .withRandomPorts()
                .build());
        cluster.start();
        while (cluster.requestClusterOverview().get().getNumSlotsTotal() == 0) {
            Thread.sleep(10); // its TaskManager is still registering
        }
        System.gc();
        out.println("keystress-cluster " + cluster.getRestAddress().get() + " " + Reporter.heapAfterCollection());
        System.setErr(System.out);
        Thread.currentThread().join();
    }
}
