package keystress.load;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.IOUtils;

/** Fetches frames of records from keystress, each subtask its own, from its checkpointed position on. */
public record FrameSource(Link link, int node) implements Source<byte[], FrameSource.Position, FrameSource.Position> {
    /** How far a subtask has come in the input. */
    public record Position(long next) implements SourceSplit {
        @Override
        public String splitId() {
            return "position";
        }
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<byte[], Position> createReader(SourceReaderContext context) {
        return new Reader(this, context.getIndexOfSubtask());
    }

    @Override
    public SplitEnumerator<Position, Position> createEnumerator(SplitEnumeratorContext<Position> context) {
        return new NoAssignments();
    }

    @Override
    public SplitEnumerator<Position, Position> restoreEnumerator(
            SplitEnumeratorContext<Position> context, Position unused) {
        return new NoAssignments();
    }

    @Override
    public SimpleVersionedSerializer<Position> getSplitSerializer() {
        return new PositionSerializer();
    }

    @Override
    public SimpleVersionedSerializer<Position> getEnumeratorCheckpointSerializer() {
        return new PositionSerializer();
    }

    /** Waits for frames on a thread of its own, so that the task's is free for checkpoints. */
    private static final class Reader implements SourceReader<byte[], Position> {
        private final FrameSource source;
        private final int subtask;
        private final ExecutorService fetcher = Executors.newSingleThreadExecutor();

        private long position;
        private Socket socket;
        private DataInputStream in;
        private CompletableFuture<byte[]> next;

        Reader(FrameSource source, int subtask) {
            this.source = source;
            this.subtask = subtask;
        }

        /** Flink calls this before start, if it restores the job. */
        @Override
        public void addSplits(List<Position> restored) {
            position = restored.get(0).next();
        }

        @Override
        public void start() {
            try {
                socket = source.link.connectSource(source.node, subtask, position);
                in = new DataInputStream(socket.getInputStream());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            fetch();
        }

        private void fetch() {
            next = CompletableFuture.supplyAsync(this::readFrame, fetcher);
        }

        private byte[] readFrame() {
            try {
                byte[] frame = new byte[in.readInt()];
                in.readFully(frame);
                return frame;
            } catch (IOException e) {
                throw new UncheckedIOException(new IOException("the connection to keystress has ended: " + e));
            }
        }

        /** The last frame is empty, and is handed on too. */
        @Override
        public InputStatus pollNext(ReaderOutput<byte[]> output) {
            if (!next.isDone()) {
                return InputStatus.NOTHING_AVAILABLE;
            }
            byte[] frame = next.join();
            if (frame.length > 0) {
                fetch();
                position = ByteBuffer.wrap(frame).getLong();
            }
            output.collect(frame);
            return frame.length > 0 ? InputStatus.MORE_AVAILABLE : InputStatus.END_OF_INPUT;
        }

        @Override
        public CompletableFuture<Void> isAvailable() {
            return next.handle((frame, failure) -> null);
        }

        @Override
        public List<Position> snapshotState(long checkpoint) {
            return List.of(new Position(position));
        }

        @Override
        public void notifyNoMoreSplits() {}

        @Override
        public void close() {
            IOUtils.closeQuietly(socket);
            fetcher.shutdown();
        }
    }

    /** Each reader knows its own part of the input, so there is nothing to hand out. */
    private static final class NoAssignments implements SplitEnumerator<Position, Position> {
        @Override
        public void start() {}

        @Override
        public void handleSplitRequest(int subtask, String host) {}

        @Override
        public void addSplitsBack(List<Position> splits, int subtask) {}

        @Override
        public void addReader(int subtask) {}

        @Override
        public Position snapshotState(long checkpoint) {
            return new Position(0);
        }

        @Override
        public void close() {}
    }

    private static final class PositionSerializer implements SimpleVersionedSerializer<Position> {
        @Override
        public int getVersion() {
            return 1;
        }

        @Override
        public byte[] serialize(Position position) {
            return ByteBuffer.allocate(Long.BYTES).putLong(position.next()).array();
        }

        @Override
        public Position deserialize(int version, byte[] bytes) {
            return new Position(ByteBuffer.wrap(bytes).getLong());
        }
    }
}
