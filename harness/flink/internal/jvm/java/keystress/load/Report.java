package keystress.load;

import java.util.List;
import java.util.Map;

/** What a subtask tells keystress, as a line of JSON. The type report in package load says what the members mean. */
final class Report {
    public long records;
    public long digest;
    public long idleMicros;
    public long pauseMicros;
    public List<Long> latencyMicros;
    public Census census;
    public Jvm jvm;
    public long liveHeapBytes;
    public Map<String, Long> stacks;
    public boolean awaitsReply;
    public boolean last;

    record Census(long clock, List<State> states, long diskBytes, long timerDelay, boolean timersAligned) {}

    record State(String name, String kind, long ttl, long items, long bytes, boolean estimated) {}

    record Jvm(String name, long heapBytes, long gcCycles, long gcMillis) {}
}
