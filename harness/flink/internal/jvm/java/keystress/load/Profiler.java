package keystress.load;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;

/** Samples the stacks of a JVM with Java Flight Recorder. A job's subtasks in one JVM share a recording. */
final class Profiler {
    private Profiler() {}

    private static final Duration PERIOD = Duration.ofMillis(10);
    private static final String IN_JAVA = "jdk.ExecutionSample";
    private static final String IN_NATIVE_CODE = "jdk.NativeMethodSample";
    private static final String COLLECTION = "jdk.GarbageCollection";

    private static Recording recording;

    static synchronized void start() {
        if (recording == null) {
            recording = new Recording();
            recording.enable(IN_JAVA).withPeriod(PERIOD);
            recording.enable(IN_NATIVE_CODE).withPeriod(PERIOD);
            recording.enable(COLLECTION);
            recording.start();
        }
    }

    static synchronized void discard() {
        if (recording != null) {
            recording.close();
            recording = null;
        }
    }

    /**
     * Gives its first caller the nanoseconds of each stack up to some moment. A stack's methods are joined by ";", the
     * innermost first.
     */
    static synchronized Map<String, Long> stop(Instant end) throws IOException {
        if (recording == null) {
            return null;
        }
        Path file = Files.createTempFile("keystress", ".jfr");
        try {
            recording.stop();
            recording.dump(file);
            return fold(file, end);
        } finally {
            discard();
            Files.delete(file);
        }
    }

    private static Map<String, Long> fold(Path file, Instant end) throws IOException {
        Map<String, Long> stacks = new HashMap<>();
        Map<String, Long> nativeStacks = new HashMap<>();
        Map<Long, Long> nativeSamplesOfThread = new HashMap<>();
        try (RecordingFile events = new RecordingFile(file)) {
            while (events.hasMoreEvents()) {
                RecordedEvent event = events.readEvent();
                if (event.getStartTime().isAfter(end)) {
                    continue;
                }
                switch (event.getEventType().getName()) {
                    case IN_JAVA -> stacks.merge(stackOf(event), PERIOD.toNanos(), Long::sum);
                    case IN_NATIVE_CODE -> {
                        nativeStacks.merge(stackOf(event), PERIOD.toNanos(), Long::sum);
                        nativeSamplesOfThread.merge(event.getThread("sampledThread").getId(), 1L, Long::sum);
                    }
                    case COLLECTION -> {
                        if (!event.getString("cause").equals("System.gc()")) {
                            stacks.merge("GC pause", event.getDuration("sumOfPauses").toNanos(), Long::sum);
                        }
                    }
                    default -> { }
                }
            }
        }
        // Native code is mostly waiting for the network, but RocksDB's is work.
        nativeStacks.keySet().removeIf(stack -> !stack.startsWith("org.rocksdb."));
        nativeStacks.forEach((stack, nanos) -> stacks.put(stack, (long) (nanos * turns(nativeSamplesOfThread))));
        return stacks;
    }

    /**
     * Returns for how many periods a native sample stands. Each period samples only one of the threads that are in
     * native code, in turn, and a thread that always waits there is sampled once in every round.
     */
    private static double turns(Map<Long, Long> samplesOfThread) {
        long all = samplesOfThread.values().stream().mapToLong(Long::longValue).sum();
        return (double) all / Collections.max(samplesOfThread.values());
    }

    private static String stackOf(RecordedEvent event) {
        List<RecordedFrame> frames = event.getStackTrace() == null ? List.of() : event.getStackTrace().getFrames();
        return frames.stream()
                .map(RecordedFrame::getMethod)
                .filter(method -> !method.isHidden())
                .map(method -> method.getType().getName() + "." + method.getName())
                .collect(Collectors.joining(";"));
    }
}
