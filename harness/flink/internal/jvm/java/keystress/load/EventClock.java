package keystress.load;

import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Delayed;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.util.clock.Clock;
import org.apache.flink.util.clock.SystemClock;

/**
 * The time of a subtask's TTLs and processing-time timers, in place of the wall clock: the highest time of its
 * records so far. So an hour of the job can pass in seconds, and the outputs do not depend on the machine's speed.
 */
final class EventClock implements TtlTimeProvider, ProcessingTimeService {
    /** RocksDB's compactions read it too. */
    private final AtomicLong now;
    /** Flink registers only the earliest of an operator's timers here, so there are few. */
    private final PriorityQueue<Timer> timers = new PriorityQueue<>();

    EventClock(long start) {
        now = new AtomicLong(start);
    }

    /** Fires the timers that are due by a time, each at its own. */
    void advanceTo(long time) throws Exception {
        while (!timers.isEmpty() && timers.peek().time <= time) {
            Timer timer = timers.poll();
            moveTo(timer.time);
            timer.complete(null);
            timer.callback.onProcessingTime(timer.time);
        }
        moveTo(time);
    }

    private void moveTo(long time) {
        if (time > now.getPlain()) {
            now.setRelease(time); // a compaction that sees an older time only removes less
        }
    }

    @Override
    public long currentTimestamp() {
        return now.get();
    }

    @Override
    public long getCurrentProcessingTime() {
        return now.get();
    }

    @Override
    public ScheduledFuture<?> registerTimer(long time, ProcessingTimeCallback callback) {
        Timer timer = new Timer(time, callback);
        timers.add(timer);
        return timer;
    }

    @Override
    public Clock getClock() {
        return SystemClock.getInstance();
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(ProcessingTimeCallback callback, long delay, long period) {
        throw new UnsupportedOperationException("no keyed operator of Flink's has a periodic timer");
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(ProcessingTimeCallback callback, long delay, long period) {
        return scheduleAtFixedRate(callback, delay, period);
    }

    @Override
    public CompletableFuture<Void> quiesce() {
        return CompletableFuture.completedFuture(null);
    }

    private final class Timer extends CompletableFuture<Void> implements ScheduledFuture<Void> {
        private final long time;
        private final ProcessingTimeCallback callback;

        Timer(long time, ProcessingTimeCallback callback) {
            this.time = time;
            this.callback = callback;
        }

        @Override
        public boolean cancel(boolean interrupt) {
            return timers.remove(this);
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return unit.convert(time - now.get(), TimeUnit.MILLISECONDS);
        }

        @Override
        public int compareTo(Delayed other) {
            return Long.compare(time, ((Timer) other).time);
        }
    }
}
