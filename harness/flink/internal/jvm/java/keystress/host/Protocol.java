package keystress.host;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** The messages, each a line of JSON. Their Go halves, in package host, say what the members mean. */
final class Protocol {
    private Protocol() {}

    /** Starts each reply, since a debugger's agent or the JVM itself may write to standard output too. */
    static final String REPLY_MARK = "keystress-reply ";

    record Request(
            String op, int session, Load load, Setup setup, Input input, List<Input> inputs, long to,
            int parallelism, Plan plan) {}

    record Load(
            String jar, String mainClass, List<String> classPath, List<String> args, String scratch, String operator,
            boolean allowNetwork, boolean runAsync, boolean debugging, boolean otherHashes) {}

    record Setup(
            int operator, int parallelism, boolean rocksDB, byte[] checkpoint, byte[] only, boolean quiet,
            long maxWork, boolean otherChance, boolean noExpiry, int driftAfter, boolean keepAlive,
            boolean recheckKeys, boolean watchValues, boolean watchFields, boolean followOutputs) {
        static Setup plain(int operator) {
            return new Setup(
                    operator, 1, false, null, null, true, 1 << 20, false, false, 0, false, false, false, false, false);
        }
    }

    record Plan(
            String file, String jobID, String host, int port, String token, List<Integer> sources, int parallelism,
            Map<String, String> options, long start, int markerEvery, boolean isStock, boolean discards,
            boolean routesByKey, boolean profiles, boolean weighsHeap) {}

    record Planned(List<Reporter> reporters, List<String> jars, boolean wallClock) {}

    record Reporter(int node, String kind, int subtasks) {}

    record Input(int source, long at, long time, String text) {}

    record Reply(Object value, Failure failure) {}

    record Job(String name, List<Operator> operators, long checkpointMillis) {}

    record Operator(
            String name, String uid, String id, String role, String why, String kind, String function,
            List<Integer> inputs, List<Integer> broadcasts, String keyType, List<String> kryo, int maxParallelism,
            long lateness, Shape shape, List<String> elements) {}

    record Shape(String name, List<String> aliases, String kind, List<Shape> parts, List<String> values) {}

    record State(String name, String kind, long ttl, List<String> kryo, String declaredAt) {}

    record Key(byte[] encoded, int hash, String shown) {}

    record Origin(long position, boolean timer) {}

    record Output(int key, Origin origin, String text) {}

    record Write(int state, String text) {}

    record Revival(int state, long stamp, long deadline) {}

    record Firing(
            int key, long at, long clock, boolean byTimer, boolean failed, List<Write> writes, Revival revived) {}

    record Change(int state, int key, Origin origin, String before, String after, String line) {}

    record Selection(Origin origin, Key key, Key again, Key decoded, Key after) {}

    record Place(Origin origin, int key, Integer expiredState) {}

    static final class Transcript {
        public final List<Key> keys = new ArrayList<>();
        public final List<Output> outputs = new ArrayList<>();
        public final List<Firing> firings = new ArrayList<>();
        public final List<long[]> removals = new ArrayList<>();
        public final List<Selection> selections = new ArrayList<>();
        public final List<Change> unstored = new ArrayList<>();
        public final Set<String> changedFields = new TreeSet<>();
        public long inputs;
        public long results;
        public long swept;
        public long decoded;
        public long expiredReads;
        public int clockReadings;
        public Place failedIn;
    }

    record Probed(Long timestamp, Map<Integer, Key> keys) {}

    record Fault(long position, Failure failure) {}

    record Probe(
            List<Probed> records, List<List<State>> states, List<Long> received, List<Boolean> stalled,
            List<Fault> faults) {}
}
