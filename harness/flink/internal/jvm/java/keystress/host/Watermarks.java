package keystress.host;

import java.util.Map;
import org.apache.flink.api.common.eventtime.NoWatermarksGenerator;
import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.api.common.eventtime.TimestampAssignerSupplier;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.clock.ManualClock;

/**
 * A source or a watermark assigner, with the job's own strategy.
 *
 * <p>A case is a few records of a busy stream, in which those of other keys keep the watermark moving. So between
 * records the watermark keeps its distance to the clock, and no event-time timer is late for want of input.
 */
final class Watermarks extends Stage {
    static final long NONE = Long.MIN_VALUE;
    /** Stands in for the strategy of a source that has none. */
    static final WatermarkStrategy<Object> IMPLIED = WatermarkStrategy.forMonotonousTimestamps();

    static final WatermarkGeneratorSupplier.Context CONTEXT = Reflect.stub(
            WatermarkGeneratorSupplier.Context.class,
            Map.of("getMetricGroup", args -> new UnregisteredMetricsGroup(),
                    "getInputActivityClock", args -> new ManualClock()));

    private final Highest generated = new Highest();
    private TimestampAssigner<Object> assigner;
    private WatermarkGenerator<Object> generator;
    /** The watermark less the clock. */
    private long lead = NONE;

    Watermarks(Session session, Node node) {
        super(session, node);
    }

    /** Returns how far a strategy's watermark stays behind any record's time, or NONE if it is not that simple. */
    static long lagOf(WatermarkStrategy<Object> strategy) {
        final long time = Long.MAX_VALUE / 8;
        Highest highest = new Highest();
        try {
            WatermarkGenerator<Object> generator = strategy.createWatermarkGenerator(CONTEXT);
            generator.onEvent(null, time, highest);
            generator.onPeriodicEmit(highest);
        } catch (RuntimeException e) {
            return NONE; // it looks at the record
        }
        return highest.value > time / 2 && highest.value <= time ? time - highest.value : NONE;
    }

    static boolean givesNone(WatermarkStrategy<Object> strategy) {
        return strategy.createWatermarkGenerator(CONTEXT) instanceof NoWatermarksGenerator;
    }

    @Override
    void open() throws Exception {
        WatermarkStrategy<Object> strategy = node.freshStrategy(session.topology.jar.loader);
        TimestampAssignerSupplier.Context context = UnregisteredMetricsGroup::new;
        assigner = strategy.createTimestampAssigner(context);
        generator = strategy.createWatermarkGenerator(CONTEXT);
    }

    @Override
    void process(Element element) throws Exception {
        enter(received);
        Object value = element.record().getValue();
        long timestamp = assigner.extractTimestamp(value, element.record().getTimestamp());
        generator.onEvent(value, timestamp, generated);
        generator.onPeriodicEmit(generated);
        session.stamped(timestamp);
        // A watermark at the end of time only says that this input is not to hold back the others.
        if (generated.value > NONE / 2 && generated.value < Long.MAX_VALUE / 2) {
            lead = Math.max(lead, generated.value - session.now());
        }
        emit(null, new StreamRecord<>(value, timestamp));
    }

    @Override
    void passTime() {
        if (lead != NONE) {
            watermark = Math.max(watermark, session.now() + lead);
        } else if (node.lag != NONE && session.eventTimeLead != NONE) {
            // It has had no record in this case, and goes by the times of the other sources.
            watermark = Math.max(watermark, session.now() + session.eventTimeLead - node.lag);
        }
    }

    static final class Highest implements WatermarkOutput {
        long value = NONE;

        @Override
        public void emitWatermark(Watermark watermark) {
            value = Math.max(value, watermark.getTimestamp());
        }

        @Override
        public void markIdle() {}

        @Override
        public void markActive() {}
    }
}
