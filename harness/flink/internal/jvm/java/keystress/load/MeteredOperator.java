package keystress.load;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import org.apache.flink.metrics.groups.OperatorMetricGroup;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorFactoryUtil;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.api.operators.StreamTaskStateInitializer;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.streaming.runtime.tasks.StreamTask;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/** Wraps one of the job's keyed operators, of one input or two, and tells a {@link Meter} what happens to it. */
public final class MeteredOperator
        implements OneInputStreamOperator<Object, Object>, TwoInputStreamOperator<Object, Object, Object> {
    private final transient AbstractStreamOperator<Object> inner;
    private final transient Meter meter;
    private final transient Output<?> output;
    private final transient ProcessingTimeService wallClock;
    /** The same as inner, or null if that has the other number of inputs. */
    private final transient OneInputStreamOperator<Object, Object> oneInput;
    private final transient TwoInputStreamOperator<Object, Object, Object> twoInputs;
    private transient int endedInputs;

    /** Makes the job's operator, and wraps it. */
    public static final class Factory extends AbstractStreamOperatorFactory<Object> {
        private final StreamOperatorFactory<Object> inner;
        private final Meter.Settings settings;

        public Factory(StreamOperatorFactory<Object> inner, Meter.Settings settings) {
            this.inner = inner;
            this.settings = settings;
        }

        @Override
        @SuppressWarnings("unchecked")
        public <T extends StreamOperator<Object>> T createStreamOperator(StreamOperatorParameters<Object> given) {
            EventClock clock = settings.start() == null ? null : new EventClock(settings.start());
            Output<StreamRecord<Object>> output =
                    clock != null && settings.stampsOutputs() ? stamping(given.getOutput(), clock) : given.getOutput();
            var operator = (AbstractStreamOperator<Object>) StreamOperatorFactoryUtil.createOperator(
                    inner, (StreamTask<Object, ?>) given.getContainingTask(),
                    given.getStreamConfig(), output, given.getOperatorEventDispatcher()).f0;
            Meter meter = new Meter(settings, operator, clock);
            return (T) new MeteredOperator(operator, meter, output, given.getProcessingTimeService());
        }

        @Override
        public Class<MeteredOperator> getStreamOperatorClass(ClassLoader loader) {
            return MeteredOperator.class;
        }

        /** It is a proxy, since the methods of Output differ between Flink's versions. */
        @SuppressWarnings("unchecked")
        private static Output<StreamRecord<Object>> stamping(Output<StreamRecord<Object>> output, EventClock clock) {
            Class<?>[] interfaces = {Output.class};
            return (Output<StreamRecord<Object>>) Proxy.newProxyInstance(
                    Output.class.getClassLoader(), interfaces, (proxy, method, args) -> {
                if (args != null && args[args.length - 1] instanceof StreamRecord<?> record && !record.hasTimestamp()) {
                    record.setTimestamp(clock.currentTimestamp());
                }
                try {
                    return method.invoke(output, args);
                } catch (InvocationTargetException e) {
                    throw e.getCause();
                }
            });
        }
    }

    @SuppressWarnings("unchecked")
    private MeteredOperator(
            AbstractStreamOperator<Object> inner, Meter meter, Output<?> output, ProcessingTimeService wallClock) {
        this.inner = inner;
        this.meter = meter;
        this.output = output;
        this.wallClock = wallClock;
        oneInput = inner instanceof OneInputStreamOperator ? (OneInputStreamOperator<Object, Object>) inner : null;
        twoInputs = oneInput == null ? (TwoInputStreamOperator<Object, Object, Object>) inner : null;
    }

    @Override
    public void initializeState(StreamTaskStateInitializer initializer) throws Exception {
        meter.initializeState(initializer, wallClock);
    }

    @Override
    public void open() throws Exception {
        meter.open();
    }

    @Override
    public void processElement(StreamRecord<Object> record) throws Exception {
        meter.before(record);
        inner.setKeyContextElement1(record);
        oneInput.processElement(record);
        meter.after();
    }

    @Override
    public void processElement1(StreamRecord<Object> record) throws Exception {
        meter.before(record);
        inner.setKeyContextElement1(record);
        twoInputs.processElement1(record);
        meter.after();
    }

    @Override
    public void processElement2(StreamRecord<Object> record) throws Exception {
        meter.before(record);
        inner.setKeyContextElement2(record);
        twoInputs.processElement2(record);
        meter.after();
    }

    /** The key is set later, since the timers that a record makes due have keys of their own. */
    @Override
    public void setKeyContextElement1(StreamRecord<?> record) {}

    @Override
    public void setKeyContextElement2(StreamRecord<?> record) {}

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        if (!isEnd(mark, 1) && !meter.takesOver(mark)) {
            oneInput.processWatermark(mark);
        }
    }

    @Override
    public void processWatermark1(Watermark mark) throws Exception {
        if (!isEnd(mark, 2)) {
            twoInputs.processWatermark1(mark);
        }
    }

    @Override
    public void processWatermark2(Watermark mark) throws Exception {
        if (!isEnd(mark, 2)) {
            twoInputs.processWatermark2(mark);
        }
    }

    /**
     * Keeps the watermark at the end of time from the operator, which in production never sees one. It would fire
     * every timer, and go on for ever with one that sets itself again.
     */
    private boolean isEnd(Watermark mark, int inputs) throws Exception {
        boolean isEnd = mark.getTimestamp() == Long.MAX_VALUE;
        if (isEnd && ++endedInputs == inputs) {
            meter.endInput();
            output.emitWatermark(mark);
        }
        return isEnd;
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
            long checkpoint, long time, CheckpointOptions options, CheckpointStreamFactory storage) throws Exception {
        return meter.checkpoint(() -> inner.snapshotState(checkpoint, time, options, storage));
    }

    @Override
    public void finish() throws Exception {
        inner.finish();
        meter.finish();
    }

    @Override
    public void close() throws Exception {
        meter.close();
        inner.close();
    }

    // The rest is only handed on.

    @Override
    public void processWatermarkStatus(WatermarkStatus status) throws Exception {
        oneInput.processWatermarkStatus(status);
    }

    @Override
    public void processWatermarkStatus1(WatermarkStatus status) throws Exception {
        twoInputs.processWatermarkStatus1(status);
    }

    @Override
    public void processWatermarkStatus2(WatermarkStatus status) throws Exception {
        twoInputs.processWatermarkStatus2(status);
    }

    @Override
    public void processLatencyMarker(LatencyMarker marker) throws Exception {
        oneInput.processLatencyMarker(marker);
    }

    @Override
    public void processLatencyMarker1(LatencyMarker marker) throws Exception {
        twoInputs.processLatencyMarker1(marker);
    }

    @Override
    public void processLatencyMarker2(LatencyMarker marker) throws Exception {
        twoInputs.processLatencyMarker2(marker);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpoint) throws Exception {
        inner.prepareSnapshotPreBarrier(checkpoint);
    }

    @Override
    public void notifyCheckpointComplete(long checkpoint) throws Exception {
        inner.notifyCheckpointComplete(checkpoint);
    }

    @Override
    public void notifyCheckpointAborted(long checkpoint) throws Exception {
        inner.notifyCheckpointAborted(checkpoint);
    }

    @Override
    public void setCurrentKey(Object key) {
        inner.setCurrentKey(key);
    }

    @Override
    public Object getCurrentKey() {
        return inner.getCurrentKey();
    }

    @Override
    public OperatorMetricGroup getMetricGroup() {
        return inner.getMetricGroup();
    }

    @Override
    public OperatorID getOperatorID() {
        return inner.getOperatorID();
    }
}
