package keystress.host;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import keystress.host.Protocol.State;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.streaming.api.functions.aggregation.AggregationFunction;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;
import org.apache.flink.streaming.util.typeutils.FieldAccessor;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.OutputTag;

/** One of a job's operators, with what all sessions share of it. */
final class Node {
    enum Role {
        /** Never opened. Records enter in its place. */
        SOURCE,
        /** Never opened, like all that follows it. */
        SINK,
        /** Not run, for the reason in {@link #why}. Records enter in its place, as for a source. */
        SKIPPED,
        WATERMARKS,
        ASYNC,
        OPERATOR
    }

    /**
     * An input of a node.
     *
     * @param input 0 for the first or only input, and 1 for the second
     * @param tag that of a side output, or null
     */
    record Edge(Node from, int input, OutputTag<?> tag, StreamPartitioner<?> partitioner) {
        boolean broadcast() {
            return partitioner.isBroadcast();
        }
    }

    final int index;
    final String name;
    final StreamNode flink;
    final List<Edge> edges = new ArrayList<>();
    /** Grows as sessions see more of them: a function may declare state in the midst of a record. */
    final List<State> states = new ArrayList<>();
    final Map<List<Integer>, Task> tasks = new HashMap<>();

    Role role;
    String why;
    /** The hash by which a savepoint knows the operator. */
    String id;
    TypeSerializer<Object> output;
    /** Null for a node that has no say in watermarks. */
    WatermarkStrategy<Object> strategy;
    /** How far that keeps the watermark behind the records, if it is by a fixed time. */
    long lag = Watermarks.NONE;
    /** The serialized operator, of which each subtask gets a copy. */
    byte[] factory;
    /** Whether any session has seen it set a timer in processing time. */
    boolean setsProcessingTimers;
    /** Whether any has seen it set one in event time. */
    boolean setsEventTimers;
    private RecordType recordType;
    private byte[] serializedStrategy;
    private Boolean stallsWatermarks;

    Node(int index, String name, StreamNode flink) {
        this.index = index;
        this.name = name;
        this.flink = flink;
    }

    boolean takesRecordsFromKeystress() {
        return role == Role.SOURCE || role == Role.SKIPPED;
    }

    boolean isKeyed() {
        return role != Role.SOURCE && flink.getStateKeySerializer() != null;
    }

    /** Is not positive if the job leaves it to Flink. */
    int maxParallelism() {
        return Reflect.<Integer>field(flink, "maxParallelism");
    }

    /** An operator that the job has singled out to run in one subtask need not work in several. */
    boolean isSingle(Topology topology) {
        int jobs = topology.jar.graph.getExecutionConfig().getParallelism();
        return maxParallelism() == 1 || flink.getParallelism() == 1 && jobs != 1;
    }

    boolean isWindow() {
        return kind().contains("Window");
    }

    /** Returns Flink's operator, or its factory if that makes the operator only when it runs. */
    Object implementation() {
        return flink.getOperatorFactory() instanceof SimpleOperatorFactory<?> simple
                ? simple.getOperator()
                : flink.getOperatorFactory();
    }

    /** Returns the simple name of the operator's class. */
    String kind() {
        Object implementation = implementation();
        return implementation == null ? "" : implementation.getClass().getSimpleName().replaceAll("Factory$", "");
    }

    /** Returns the user's function in an operator or its factory, or null. */
    static Object functionOf(Object operator) {
        Object function = Reflect.field(operator, "userFunction", "windowFunction", "asyncFunction");
        Object wrapped = Reflect.field(function, "wrappedFunction");
        return wrapped == null ? function : wrapped;
    }

    /** Returns a copy of the strategy, since an assigner of the old interfaces keeps its state in itself. */
    WatermarkStrategy<Object> freshStrategy(ClassLoader loader) throws IOException, ClassNotFoundException {
        if (strategy == Watermarks.IMPLIED) {
            return strategy;
        }
        if (serializedStrategy == null) {
            serializedStrategy = InstantiationUtil.serializeObject(strategy);
        }
        return InstantiationUtil.deserializeObject(serializedStrategy, loader);
    }

    /** Tells whether an input never ends and never has a watermark, so that on Flink event time stands still here. */
    boolean stallsWatermarks() {
        if (stallsWatermarks == null) {
            boolean isEndless = Reflect.field(implementation(), "source") instanceof Source<?, ?, ?> source
                    && source.getBoundedness() == Boundedness.CONTINUOUS_UNBOUNDED;
            stallsWatermarks = strategy == null
                    ? edges.stream().anyMatch(edge -> edge.from().stallsWatermarks())
                    : isEndless && Watermarks.givesNone(strategy);
        }
        return stallsWatermarks;
    }

    boolean getsWatermarks() {
        return strategy == null
                ? !stallsWatermarks() && edges.stream().anyMatch(edge -> edge.from().getsWatermarks())
                : !Watermarks.givesNone(strategy);
    }

    /** Returns the one field that Flink's own sum, min or max defines in a window's output, or else all of it. */
    Object definedPart(Object output) {
        Object function = Reflect.field(Reflect.field(implementation(), "windowStateDescriptor"), "reduceFunction");
        boolean isOneField = function instanceof AggregationFunction
                && !Boolean.TRUE.equals(Reflect.field(function, "byAggregate"));
        FieldAccessor<Object, Object> field = isOneField ? Reflect.field(function, "fieldAccessor") : null;
        return field == null ? output : field.get(output);
    }

    /** Returns the lateness that its own watermarks allow, in milliseconds, or -1. */
    long lateness() {
        return strategy == Watermarks.IMPLIED || lag == Watermarks.NONE ? -1 : Math.max(lag - 1, 0);
    }

    RecordType recordType() {
        if (recordType == null) {
            recordType = new RecordType(output);
        }
        return recordType;
    }

    /** Returns the index of a state, or -1. */
    int stateIndex(String stateName) {
        for (int i = 0; i < states.size(); i++) {
            if (states.get(i).name().equals(stateName)) {
                return i;
            }
        }
        return -1;
    }
}
