package keystress.load;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.net.Socket;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.UUID;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/** Sends one subtask's reports. */
final class Reporter implements Closeable {
    static final long INTERVAL_NANOS = 100_000_000;

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String JVM_NAME = UUID.randomUUID().toString();

    private final Socket socket;

    Reporter(Link link, int node, int subtask) throws IOException {
        socket = link.connectReporter(node, subtask);
    }

    /** Returns the wall clock, which latencies go by, since it is the only one that two machines share. */
    static long wallMicros() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }

    void send(Report report) throws IOException {
        report.jvm = describeJvm();
        socket.getOutputStream().write(JSON.writeValueAsBytes(report));
    }

    /** Returns the time of the input's last event, once keystress has the report. */
    long sendAndAwait(Report report) throws IOException {
        report.awaitsReply = true;
        send(report);
        return new DataInputStream(socket.getInputStream()).readLong();
    }

    private static Report.Jvm describeJvm() {
        long cycles = 0;
        long millis = 0;
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            cycles += collector.getCollectionCount();
            millis += collector.getCollectionTime();
        }
        long heap = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        return new Report.Jvm(JVM_NAME, heap, cycles, millis);
    }

    /** Returns what the latest collections left of the heap. */
    static long heapAfterCollection() {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
