package keystress.host;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import keystress.host.Protocol.Origin;
import keystress.host.Protocol.Setup;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.OutputTag;

/** An operator with its subtasks. Only the one under test has a setup other than the plain one. */
final class OperatorStage extends Stage {
    private static final long FIRING_WORK = 32;
    private static final int RECORDS_PER_CHECKPOINT = 32;
    private static final int MOST_FIRINGS_IN_PLACE = 20_000;
    /** No unit of the calendar divides it. */
    private static final long ODD_DELAY = 40L * 24 * 3_600_000 + 7 * 3_600_000 + 13 * 60_000 + 17_123;

    final Setup setup;
    final Recorder recorder;
    final List<Subtask> subtasks = new ArrayList<>();
    /** The state to start from, or null. */
    List<OperatorSubtaskState> restored;

    private Timers.Timer lastFired;
    private int firingsInPlace;
    private boolean inBroadcast;

    OperatorStage(Session session, Node node, Setup setup) {
        super(session, node);
        this.setup = setup;
        recorder = new Recorder(this);
    }

    @Override
    void open() throws Exception {
        start(restored == null ? allowed(setup.parallelism()) : restored.size(), restored);
        recorder.opened();
    }

    private int allowed(int parallelism) {
        return node.isSingle(session.topology) ? 1 : Math.max(parallelism, 1);
    }

    private void start(int parallelism, List<OperatorSubtaskState> from) throws Exception {
        for (int index = 0; index < parallelism; index++) {
            enter(0);
            Subtask subtask = new Subtask(this, index, parallelism);
            subtasks.add(subtask);
            subtask.open(from == null ? null : from.get(index));
            // Flink saves no watermark, and the next one comes soon.
            if (node.isKeyed()) {
                subtask.timers.resumeAt(watermark);
            } else if (watermark != Watermarks.NONE) {
                subtask.processWatermark(watermark);
            }
        }
        NoNetwork.failIfAttempted();
    }

    List<OperatorSubtaskState> snapshot() throws Exception {
        List<OperatorSubtaskState> states = new ArrayList<>();
        for (Subtask subtask : subtasks) {
            enter(0);
            states.add(subtask.snapshot(session.now()));
        }
        return states;
    }

    /**
     * Goes on from a snapshot, with fresh operators. Without keys, other subtasks would get other records and rightly
     * give other outputs, so such an operator is rescaled there and back before it gets any.
     */
    void restart(int parallelism) throws Exception {
        rescale(allowed(parallelism));
        if (!node.isKeyed() && subtasks.size() > 1) {
            rescale(1);
        }
    }

    private void rescale(int parallelism) throws Exception {
        List<OperatorSubtaskState> states = Rescaling.redistribute(snapshot(), parallelism);
        close();
        start(parallelism, states);
    }

    @Override
    void enter(long occasion) throws IllegalAccessException {
        super.enter(occasion);
        if (setup.otherChance() && node.isKeyed()) {
            Ambient.set(otherWallClock(), ~occasion);
        }
    }

    /** Is the wall clock of a job that reads its input again, unless the operator's timers go by that clock. */
    private long otherWallClock() {
        if (node.setsProcessingTimers) {
            return session.now();
        }
        // In event time, a backlog is read in next to no time.
        return ODD_DELAY + (session.inEventTime ? session.start + received : session.now());
    }

    @Override
    void process(Element element) throws Exception {
        enter(received);
        int input = element.edge().input();
        StreamRecord<Object> record = element.record();
        recorder.received(record);
        Origin origin = new Origin(session.position, false);
        if (!node.isKeyed() || element.edge().broadcast()) {
            for (Subtask subtask : subtasks) {
                inBroadcast = node.isKeyed();
                subtask.state.keyWasSet = false;
                recorder.begin(origin, null);
                subtask.process(input, record.copy(copyOf(input, record.getValue())));
                endCall();
            }
            // A list that snapshotState fills and never clears grows with each checkpoint.
            if (session.isPlay(this) && received % RECORDS_PER_CHECKPOINT == 0 && isUnkeyedWithLists()) {
                snapshot();
            }
            return;
        }
        KeySelector<Object, Object> selector = Reflect.cast(node.flink.getStatePartitioners()[input]);
        Object key = selector.getKey(record.getValue());
        session.selected(node, key);
        if (setup.recheckKeys()) {
            recorder.recheck(origin, key, selector, () -> copyOf(input, record.getValue()));
        }
        if (setup.only() != null && !Arrays.equals(setup.only(), Recorder.describe(node, key).encoded())) {
            return;
        }
        Subtask subtask = subtasks.get(
                KeyGroupRangeAssignment.assignKeyToParallelOperator(key, Task.KEY_GROUPS, subtasks.size()));
        subtask.operator.setCurrentKey(key);
        recorder.begin(origin, key);
        subtask.process(input, record);
        recorder.handled(key);
        endCall();
    }

    private boolean isUnkeyedWithLists() {
        return !node.isKeyed() && node.states.stream().anyMatch(state -> state.kind().equals("operator list"));
    }

    private Object copyOf(int input, Object value) throws IOException {
        boolean isShared = subtasks.size() > 1 || setup.recheckKeys();
        return isShared ? Values.resend(Reflect.cast(node.flink.getTypeSerializersIn()[input]), value) : value;
    }

    @Override
    void passTime() throws Exception {
        long before = watermark;
        super.passTime();
        lastFired = null;
        for (Subtask subtask : subtasks) {
            Watchdog.entering(node.index);
            if (watermark > before) {
                subtask.processWatermark(watermark);
            }
            subtask.timers.fireInProcessingTime();
        }
    }

    @Override
    long nextTimer() {
        long next = Timers.NEVER;
        for (Subtask subtask : subtasks) {
            next = Math.min(next, subtask.timers.next());
        }
        return next;
    }

    void beginTimer(Timers.Timer timer) throws Exception {
        long time = timer.flink().getTimestamp();
        enter(time);
        recorder.beginTimer(timer);
        firingsInPlace = timer.equals(lastFired) ? firingsInPlace + 1 : 0;
        lastFired = timer;
        if (firingsInPlace > MOST_FIRINGS_IN_PLACE) {
            throw new Failure.Stop("loop", "a timer keeps setting itself again for the same time");
        }
        session.work(FIRING_WORK);
    }

    /** Ends a record or a timer. */
    void endCall() throws Exception {
        inBroadcast = false;
        NoNetwork.failIfAttempted();
        recorder.end();
    }

    void collect(Subtask from, OutputTag<?> tag, StreamRecord<Object> record) {
        try {
            if (!node.isKeyed()) {
                recorder.output(null, tag, record.getValue());
            } else if (!inBroadcast || from.state.keyWasSet) {
                // What each subtask emits for a broadcast record, outside any key, rightly depends on the parallelism.
                recorder.output(from.operator.getCurrentKey(), tag, record.getValue());
            }
            session.emitted(node, tag, record.getValue());
            emit(tag, record);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    void close() {
        Watchdog.entering(node.index);
        subtasks.forEach(Subtask::close);
        subtasks.clear();
    }
}
