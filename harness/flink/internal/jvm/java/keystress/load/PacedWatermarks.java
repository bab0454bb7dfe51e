package keystress.load;

import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.api.common.eventtime.TimestampAssignerSupplier;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;

/**
 * The job's own strategy, which emits its periodic watermarks by the time of the records. By the wall clock, minutes
 * of generated time could pass between two of them, and windows would pile up as they never do in production.
 */
public record PacedWatermarks(WatermarkStrategy<Object> own, long intervalMillis)
        implements WatermarkStrategy<Object> {
    @Override
    public TimestampAssigner<Object> createTimestampAssigner(TimestampAssignerSupplier.Context context) {
        return own.createTimestampAssigner(context);
    }

    @Override
    public WatermarkGenerator<Object> createWatermarkGenerator(WatermarkGeneratorSupplier.Context context) {
        WatermarkGenerator<Object> generator = own.createWatermarkGenerator(context);
        return new WatermarkGenerator<>() {
            private long due = Long.MIN_VALUE;

            @Override
            public void onEvent(Object record, long time, WatermarkOutput output) {
                generator.onEvent(record, time, output);
                if (time >= due) {
                    due = time + intervalMillis;
                    generator.onPeriodicEmit(output);
                }
            }

            @Override
            public void onPeriodicEmit(WatermarkOutput output) {}
        };
    }
}
