package keystress.load;

import java.io.Serializable;

/**
 * The watermark of a subtask whose records all come from one subtask of a source, in their order.
 *
 * <p>Flink's watermark is the least of all the sources', so under full load it falls behind by whatever is queued for
 * other subtasks. Timers would fire late, and between other records on each run. This one is what Flink's would be if
 * nothing were queued: it follows the subtask's own records, in steps of the job's interval.
 */
public final class LocalWatermark implements Serializable {
    /** After a gap, steps that are further back than this are left out. */
    private static final int MOST_STEPS = 256;

    /** Moves a subtask to a time, at which it has some watermark. */
    interface Step {
        void take(long time, long watermark) throws Exception;
    }

    final long lag;

    private final long interval;
    private long next = Long.MIN_VALUE;

    /** The lag is how far the job's strategy keeps the watermark behind the highest time. */
    public LocalWatermark(long lag, long interval) {
        this.lag = lag;
        this.interval = Math.max(interval, 1);
    }

    /** Takes the steps up to a time one by one, so that it does not matter when it is told of which. */
    void follow(long time, Step step) throws Exception {
        if (time < next || time < Long.MIN_VALUE / 2) {
            return;
        }
        long last = time - Math.floorMod(time, interval);
        for (next = Math.max(next, last - MOST_STEPS * interval); next <= last; next += interval) {
            step.take(next, next - lag);
        }
    }
}
