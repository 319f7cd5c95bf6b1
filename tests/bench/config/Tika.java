import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.tika.exception.TikaException;
import org.apache.tika.io.TikaInputStream;
import org.apache.tika.metadata.Metadata;
import org.apache.tika.metadata.TikaCoreProperties;
import org.apache.tika.parser.AutoDetectParser;
import org.apache.tika.parser.ParseContext;
import org.apache.tika.parser.Parser;
import org.apache.tika.parser.RecursiveParserWrapper;
import org.apache.tika.parser.ocr.TesseractOCRConfig;
import org.apache.tika.sax.BasicContentHandlerFactory;
import org.apache.tika.sax.RecursiveParserWrapperHandler;
import org.xml.sax.SAXException;

/**
 * Parses files on one thread. Each line of input is a number of times and a path, and is answered
 * with a line. With 0 times, it leaves the text in the file "text".
 */
public final class Tika {
    private static final Parser PARSER = new RecursiveParserWrapper(new AutoDetectParser());

    private Tika() {}

    public static void main(String[] arguments) throws IOException {
        var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var answers = System.out;
        System.setOut(System.err);
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            String[] request = line.split(" ", 2);
            int times = Integer.parseInt(request[0]);
            for (int time = 0; time < times; time++) {
                parse(Path.of(request[1]));
            }
            if (times == 0) {
                Files.write(Path.of("text"), text(parse(Path.of(request[1]))).getBytes(StandardCharsets.UTF_8));
            }
            answers.println("done");
        }
    }

    private static String text(List<Metadata> documents) {
        var text = new StringBuilder();
        for (Metadata document : documents) {
            text.append(String.join(" ", document.getValues(TikaCoreProperties.TIKA_CONTENT))).append('\n');
        }
        return text.toString();
    }

    private static List<Metadata> parse(Path file) {
        var handler = new RecursiveParserWrapperHandler(
                new BasicContentHandlerFactory(BasicContentHandlerFactory.HANDLER_TYPE.TEXT, -1));
        var noOcr = new TesseractOCRConfig();
        noOcr.setSkipOcr(true);
        var context = new ParseContext();
        context.set(TesseractOCRConfig.class, noOcr);
        try (var input = TikaInputStream.get(file)) {
            PARSER.parse(input, handler, new Metadata(), context);
        } catch (IOException | SAXException | TikaException fault) {
            System.err.println(file + ": " + fault);
        }
        return handler.getMetadataList();
    }
}
