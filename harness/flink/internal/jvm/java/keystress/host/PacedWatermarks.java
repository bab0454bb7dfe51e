package keystress.host;

import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Applies a job's watermark strategy under load. It differs from Flink's operator in two ways.
 *
 * <p>Periodic watermarks go by the time of the records. By the wall clock, minutes of generated time could pass
 * between two of them, and windows would pile up as they never do in production. And it hands on that a source is
 * idle, since a subtask with no records would otherwise hold back every timer.
 */
final class PacedWatermarks extends AbstractStreamOperator<Object> implements OneInputStreamOperator<Object, Object> {
    private final WatermarkStrategy<Object> strategy;
    private final long intervalMillis;

    private transient TimestampAssigner<Object> assigner;
    private transient WatermarkGenerator<Object> generator;
    private transient Watermarks.Highest generated;
    private transient long emitted;
    private transient long due;

    PacedWatermarks(WatermarkStrategy<Object> strategy, long intervalMillis) {
        this.strategy = strategy;
        this.intervalMillis = intervalMillis;
    }

    @Override
    public void open() {
        assigner = strategy.createTimestampAssigner(this::getMetricGroup);
        generator = strategy.createWatermarkGenerator(Watermarks.CONTEXT);
        generated = new Watermarks.Highest();
        emitted = Watermarks.NONE;
        due = Long.MIN_VALUE;
    }

    @Override
    public void processElement(StreamRecord<Object> record) {
        Object value = record.getValue();
        long time = assigner.extractTimestamp(value, record.getTimestamp());
        record.setTimestamp(time);
        output.collect(record);
        generator.onEvent(value, time, generated);
        if (time >= due) {
            due = time + intervalMillis;
            generator.onPeriodicEmit(generated);
        }
        if (generated.value > emitted) {
            emitted = generated.value;
            // The very last watermark is kept for the end of the input.
            output.emitWatermark(new Watermark(Math.min(emitted, Long.MAX_VALUE - 1)));
        }
    }

    @Override
    public void processWatermark(Watermark mark) {
        if (mark.getTimestamp() == Long.MAX_VALUE) {
            output.emitWatermark(mark);
        }
    }
}
