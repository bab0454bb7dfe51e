package keystress.load;

import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/** Turns the frames of a {@link FrameSource} into records, with latency markers among them. See frame.go. */
public final class Unpacker extends ReportingOperator<byte[]> {
    /** Makes a record of the source's type. */
    public interface Decoder extends Serializable {
        Object decode(byte[] bytes, int offset, int length);
    }

    /** These stand in a frame in the place of its number of records. */
    private static final int IDLE = 0;
    private static final int ALL_SENT = -1;

    private final Decoder decoder;
    private final int markerEvery;
    private final boolean discards;

    private transient boolean idle;

    /** If it discards the records, it shows how fast they can be made. */
    public Unpacker(Link link, int node, Decoder decoder, int markerEvery, boolean discards) {
        super(link, node);
        this.decoder = decoder;
        this.markerEvery = markerEvery;
        this.discards = discards;
    }

    @Override
    public void processElement(StreamRecord<byte[]> element) throws IOException {
        ByteBuffer frame = ByteBuffer.wrap(element.getValue());
        if (!frame.hasRemaining()) {
            setIdle(false); // or Flink would drop the last watermark
            return;
        }
        frame.getLong(); // the position, which is the source's business
        long firstDue = frame.getLong();
        long lastDue = frame.getLong();
        int count = frame.getInt();
        if (count == ALL_SENT) {
            reporter.send(sums.report());
            return;
        }
        setIdle(count == IDLE);
        StreamRecord<Object> record = new StreamRecord<>(null);
        for (int i = 0; i < count; i++) {
            long time = frame.getLong();
            int length = frame.getInt();
            record.replace(decoder.decode(frame.array(), frame.position(), length), time);
            frame.position(frame.position() + length);
            if (!discards) {
                output.collect(record);
            }
            if (sums.records++ % markerEvery == 0) {
                long due = firstDue == 0 ? Reporter.wallMicros() : firstDue + (lastDue - firstDue) * i / count;
                output.emitLatencyMarker(new LatencyMarker(due, getOperatorID(), 0));
            }
        }
        sums.busyAt = System.nanoTime();
    }

    /** A subtask that gets no records must not hold back the watermark. */
    private void setIdle(boolean isIdle) {
        if (idle != isIdle) {
            idle = isIdle;
            output.emitWatermarkStatus(idle ? WatermarkStatus.IDLE : WatermarkStatus.ACTIVE);
        }
    }
}
